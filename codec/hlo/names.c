#include "codec/hlo/names.h"

#include "codec/hlo/attribute_table.h"
#include "codec/text/scanner.h"

typedef struct {
  rp_arena *arena;
  rp_map taken; /* to the last suffix that was tried after the name */
  bool anonymous, warned;
  const rp_env *env;
} namer;

static bool is_type(const char *name) {
  rp_type type = rp_type_from_name(name);
  return (type != RP_TYPE_INVALID && type != RP_TYPE_TUPLE) || strcmp(name, "opaque") == 0;
}

/* XLA keeps names that start with two underscores for its back ends. */
static bool is_reserved(const char *name) {
  return strncmp(name, "__", 2) == 0 && strncmp(name, "__xla_", 6) != 0;
}

static bool is_legal(const char *name) {
  return rp_is_word((rp_bytes){name, strlen(name)}) && !is_reserved(name) && !is_type(name);
}

static const char *make_legal(namer *n, const char *name, const char *kind) {
  if (n->anonymous || !*name) name = kind;
  if (is_legal(name)) return name;
  const char *prefix = rp_is_name_char(*name) && !rp_is_letter(*name) ? "_" : "";
  char *legal = rp_arena_format(n->arena, "%s%s%s", prefix, name, is_type(name) ? "_" : "");
  for (char *at = legal; *at; at++)
    if (!rp_is_name_char(*at)) *at = '_';
  if (is_reserved(legal)) legal[0] = 'a';
  if (!n->warned)
    rp_warn(n->env, "names that XLA does not allow were changed, the first to %.100s", legal);
  n->warned = true;
  return legal;
}

/* Takes a name if it is free, and otherwise returns the counter of its suffixes. */
static size_t *claim(namer *n, const char *name) {
  void **slot = rp_map_slot(&n->taken, n->arena, name, strlen(name));
  if (*slot) return *slot;
  *slot = RP_NEW(n->arena, size_t, 1);
  return NULL;
}

/* The first round gives out the names that can stay, so that the second takes none of them. */
static void choose(namer *n, int round, const char *given, const char *kind, const char **out) {
  if (round == 0) {
    if (!n->anonymous && is_legal(given) && !claim(n, given)) *out = given;
  } else if (!*out) {
    const char *stem = *out = make_legal(n, given, kind);
    size_t *suffix = claim(n, stem);
    if (!suffix) return;
    do *out = rp_arena_format(n->arena, "%s.%zu", stem, ++*suffix);
    while (claim(n, *out));
  }
}

static void choose_instrs(namer *n, int round, const rp_computation *computation, rp_names *names) {
  for (int i = 0; i < computation->instrs.count; i++) {
    const rp_instr *instr = computation->instrs.at[i];
    choose(n, round, instr->name, rp_op_name(instr->op), &names->instrs[computation->index][i]);
  }
}

rp_names rp_choose_names(const rp_module *module, bool anonymous, rp_arena *arena,
                         const rp_env *env) {
  int count = module->computations.count;
  rp_computation *const *computations = module->computations.at;
  namer n = {.arena = arena, .anonymous = anonymous, .env = env};
  rp_names names = {make_legal(&n, module->name, "module"), RP_NEW(arena, const char *, count),
                    RP_NEW(arena, const char **, count)};
  for (int round = 0; round < 2; round++)
    for (int c = 0; c < count; c++)
      choose(&n, round, computations[c]->name,
             computations[c] == module->entry ? "main" : "computation", &names.computations[c]);

  /* The entry goes first, since callers know its parameters by name. */
  n.taken = (rp_map){0};
  for (int c = 0; c < count; c++)
    names.instrs[c] = RP_NEW(arena, const char *, computations[c]->instrs.count);
  for (int round = 0; round < 2; round++) {
    choose_instrs(&n, round, module->entry, &names);
    for (int c = 0; c < count; c++)
      if (computations[c] != module->entry) choose_instrs(&n, round, computations[c], &names);
  }
  return names;
}
