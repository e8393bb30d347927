/* One function, loaded with its inputs and ready to compile: where `run` and `bench` start. */
#ifndef RP_TOOLS_CLI_JOB_H
#define RP_TOOLS_CLI_JOB_H

#include "arguments.h"

typedef struct {
  const char *path;
  rp_bundle *bundle;
  const rp_function *function;
  cli_engine engine;
  rp_compile_options compile;
  cli_inputs inputs;
  cli_bundles files;         /* the ARGs that were files, in order */
  rp_executable *executable; /* NULL until cli_job_compile */
} cli_job;

/* Close the job whether or not this succeeds. */
RP_MUST_USE rp_status cli_job_open(cli_job *job, const cli_call *call,
                                   const cli_input_settings *settings, cli_recording recording,
                                   rp_error *err);
/* Replaces the job's executable, under its present `compile`. */
RP_MUST_USE rp_status cli_job_compile(cli_job *job, rp_error *err);
void cli_job_close(cli_job *job);

#endif
