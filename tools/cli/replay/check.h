/* Runs one case, and decides what became of it. */
#ifndef RP_TOOLS_CLI_REPLAY_CHECK_H
#define RP_TOOLS_CLI_REPLAY_CHECK_H

#include "../engine.h"
#include "outcome.h"
#include "programs.h"

/* What the user asked for. It comes before a case's own tolerance, and that before the default. */
typedef struct {
  cli_number rtol, atol;
  bool exact;
} cli_tolerance;

typedef struct {
  cli_engine *engine;
  const rp_options *opts;
  cli_tolerance tolerance;
  const cli_program *program;
  const rp_function *function;
  const rp_case *recorded;
} cli_check;

/* Sets the verdict and what explains it, unless the case cannot be loaded or run. */
RP_MUST_USE rp_status cli_check_case(const cli_check *check, cli_outcome *outcome, rp_error *err);

#endif
