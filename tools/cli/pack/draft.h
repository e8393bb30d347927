/* A bundle that `pack` is putting together. It borrows from the files that it has loaded, until
 * pack_assemble makes the real one. */
#ifndef RP_TOOLS_CLI_PACK_DRAFT_H
#define RP_TOOLS_CLI_PACK_DRAFT_H

#include "../files.h"
#include "../heap.h"

#define PACK_LIST(type)                                                                            \
  struct {                                                                                         \
    type *at;                                                                                      \
    size_t count;                                                                                  \
  }

typedef struct {
  const char *name; /* "" if it has none */
  const rp_value *value;
  const char *given_in; /* the word of the command line, for messages */
} pack_value;
typedef PACK_LIST(pack_value) pack_values;

typedef struct {
  rp_case recorded;
  const char *given_in;
} pack_case;

typedef struct {
  rp_function signature;
  rp_binding *bindings; /* signature.bindings, to be changed */
  PACK_LIST(pack_case) cases;
  PACK_LIST(const rp_code *) code;
} pack_function;

typedef struct {
  const cli_call *call;
  PACK_LIST(pack_function) functions;
  pack_values kept;  /* the named values of bundles that have functions */
  pack_values loose; /* those of all other parts */
  rp_storage storage;
  rp_bundle *holder; /* of the values that come from no file */
  PACK_LIST(rp_bundle *) files;
  PACK_LIST(void *) memory;
  rp_error *err;
} pack_draft;

/* Frees `memory` with the draft, and returns it. */
void *pack_keep(pack_draft *draft, void *memory);
void pack_draft_free(pack_draft *draft);

/* parts.c. A word is FILE, FOLDER or LITERAL, with or without NAME= before it. */
RP_MUST_USE rp_status pack_add_part(pack_draft *draft, const char *word);
/* The same for a word that must give values. */
RP_MUST_USE rp_status pack_read_values(pack_draft *draft, const char *word, pack_values *values);
/* The function that --function names, or the only one. */
RP_MUST_USE rp_status pack_chosen_function(pack_draft *draft, pack_function **out);

/* bind.c. `names` has commas between them. */
RP_MUST_USE rp_status pack_name_parameters(pack_draft *draft, pack_function *function,
                                           const char *names);
RP_MUST_USE rp_status pack_name_results(pack_draft *draft, pack_function *function,
                                        const char *names);
/* Makes constants or resources of the arguments that the values in `word` are named after. */
RP_MUST_USE rp_status pack_store(pack_draft *draft, pack_function *function, rp_binding_kind kind,
                                 const char *word);
/* Gives each resource its result: by a word NAME=RESULT, or else the one of its own name. */
RP_MUST_USE rp_status pack_connect_resources(pack_draft *draft, pack_function *function,
                                             cli_words becomes);
/* Adds `model` as a case, with the loose values as its arguments and, if it has none, its result.
 */
RP_MUST_USE rp_status pack_add_case(pack_draft *draft, pack_function *function, rp_case model);

/* assemble.c. The caller releases *out, also after a failure. */
RP_MUST_USE rp_status pack_assemble(pack_draft *draft, bool strip, rp_bundle **out);

#endif
