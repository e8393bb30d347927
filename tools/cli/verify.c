/* reprise verify: checks files without running them. */
#include "files.h"
#include "message.h"
#include "quantity.h"

static void report(const char *path, const rp_bundle *bundle) {
  size_t cases = 0;
  const rp_function *function;
  for (size_t i = 0; (function = rp_bundle_function(bundle, i)); i++)
    cases += rp_function_case_count(function);
  cli_line("%s: ok: %s, %s, %s", path, cli_count(rp_bundle_function_count(bundle), "function").text,
           cli_count(cases, "case").text,
           cli_count(rp_bundle_value_count(bundle), "named value").text);
}

static int run(const cli_call *call) {
  int worst = CLI_EXIT_OK;
  for (size_t i = 0; i < call->operands.count; i++) {
    rp_error err;
    rp_bundle *bundle;
    rp_status status = cli_load(call, call->operands.at[i], &bundle, &err);
    if (status == RP_OK) status = rp_bundle_verify(bundle, &err);
    if (status == RP_OK) report(call->operands.at[i], bundle);
    rp_bundle_release(bundle);
    int exit_code = cli_finish(status, &err);
    if (exit_code > worst) worst = exit_code;
  }
  return worst;
}

static const cli_flag flags[] = {CLI_FROM, CLI_TYPE, {0}};

const cli_command cli_verify_command = {
    .name = "verify",
    .usage = "FILE...",
    .summary = "Check a bundle's structure, checksums and modules",
    .details = "Reads every byte, verifies each module, and checks the bindings and cases\n"
               "against it. Nothing is run. Snapshots, modules and arrays can be checked too.\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags = flags,
    .run = run,
};
