/* Finds the files that hold cases, among all that XLA dumps, and puts them in execution order. */
#ifndef RP_TOOLS_CLI_REPLAY_SOURCES_H
#define RP_TOOLS_CLI_REPLAY_SOURCES_H

#include "../command.h"

typedef struct {
  char *path;
  size_t operand; /* the PATH that led to it */
  size_t rank;    /* the same, but dumps that are named one after another share the first's */
  bool named;     /* the user named this very file, so it must hold a case */
  int error;      /* the errno of a folder that could not be read; else 0 */
  /* If XLA named it as one execution of a module, the start of `path` that all of that module's
   * executions share; else NULL. */
  char *module;
  uint64_t module_number; /* counts up as XLA compiles; 0 if unknown */
  uint32_t run;
  bool optimized; /* by JAX's naming: its module is the one from after optimization */
} cli_source;

typedef struct {
  cli_source *at;
  size_t count;
} cli_sources;

cli_sources cli_find_sources(cli_words paths, const rp_options *opts);
void cli_sources_free(cli_sources *sources);

/* The file beside an optimized snapshot that holds its module from before optimization, or NULL.
 * The caller frees it. */
char *cli_original_of(const cli_source *source);

#endif
