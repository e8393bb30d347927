/* Gathers a function's inputs from the ARGs of a command line, a stored case, or --random. */
#ifndef RP_TOOLS_CLI_ARGUMENTS_H
#define RP_TOOLS_CLI_ARGUMENTS_H

#include "engine.h"

typedef struct {
  const char *case_name;
  cli_integer seed;
  cli_words infeed;
} cli_input_settings;

/* Rows for a command whose settings have a cli_input_settings called `inputs`. */
#define CLI_INPUT_FLAGS(settings)                                                                  \
  CLI_FUNCTION,                                                                                    \
      CLI_FLAG("case", CLI_TEXT, settings, inputs.case_name, "NAME",                               \
               "take whatever no ARG gives from this stored case"),                                \
      CLI_FLAG("random", CLI_INTEGER, settings, inputs.seed, "SEED",                               \
               "make up whatever no ARG gives"),                                                   \
      CLI_FLAG("infeed", CLI_LIST, settings, inputs.infeed, "ARG",                                 \
               "queue a value for infeed; may be repeated"),                                       \
      CLI_FROM, CLI_TYPE

typedef struct {
  rp_bundle **at;
  size_t count;
} cli_bundles;

/* The first operand is the file of `function`, which is in `bundle`, and the rest are ARGs. Fills
 * in `inputs`, and adds the ARGs that are files to `files`. The caller frees both, whether or not
 * this succeeds. */
RP_MUST_USE rp_status cli_gather_inputs(const cli_call *call, const cli_input_settings *settings,
                                        const rp_bundle *bundle, const rp_function *function,
                                        cli_inputs *inputs, cli_bundles *files, rp_error *err);

#endif
