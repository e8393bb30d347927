/* reprise run */
#include <string.h>
#include <sys/stat.h>

#include "files.h"
#include "job.h"
#include "message.h"

typedef struct {
  cli_input_settings inputs;
} settings;

static bool holds_named_values(rp_format format) {
  return format == RP_FORMAT_BUNDLE || format == RP_FORMAT_BUNDLE_TEXT || format == RP_FORMAT_NPZ ||
         format == RP_FORMAT_SAFETENSORS;
}

/* Settles the format, and refuses now what saving would refuse only after a long run. */
static rp_status plan_output(const cli_call *call, rp_save_options *how, rp_error *err) {
  CLI_TRY(cli_save_options(call, how, err));
  if (!call->output) return call->to ? cli_fail(err, RP_INVALID, "--to needs -o OUT") : RP_OK;
  bool is_stream = strcmp(call->output, "-") == 0;
  if (!how->format)
    how->format = is_stream ? RP_FORMAT_BUNDLE_TEXT : rp_format_from_path(call->output);
  if (!how->format)
    return cli_fail(err, RP_INVALID, "%s: its name tells no format; give one with --to",
                    call->output);
  struct stat facts;
  if (!is_stream && !call->force && stat(call->output, &facts) == 0 && S_ISREG(facts.st_mode))
    return cli_fail(err, RP_INVALID, "%s: it exists; --force overwrites it", call->output);
  return RP_OK;
}

static rp_status add_named(rp_bundle *bundle, const char *name, const rp_literal *literal,
                           rp_error *err) {
  const rp_value *value;
  CLI_TRY(rp_bundle_hold(bundle, literal, &value, err));
  return rp_bundle_add_value(bundle, name, value, err);
}

static rp_status add_results(const rp_function *function, const cli_outputs *outputs,
                             rp_bundle *bundle, rp_error *err) {
  for (size_t i = 0; i < function->binding_count; i++) {
    const rp_binding *binding = &function->bindings[i];
    if (binding->kind == RP_BINDING_RESOURCE)
      CLI_TRY(add_named(bundle, binding->name, cli_result(outputs->result, (size_t)binding->result),
                        err));
  }
  for (size_t i = 0; i < function->result_count; i++) {
    const char *name = function->result_names[i];
    if (!rp_bundle_find_value(bundle, name))
      CLI_TRY(add_named(bundle, name, cli_result(outputs->result, i), err));
  }
  for (size_t i = 0; i < outputs->outfeed.count; i++) {
    char name[32];
    snprintf(name, sizeof name, "outfeed%zu", i);
    CLI_TRY(add_named(bundle, name, outputs->outfeed.at[i], err));
  }
  return RP_OK;
}

/* The resources of the other functions pass through, so that the output is the whole state. */
static rp_status add_other_resources(const cli_job *job, rp_bundle *bundle, rp_error *err) {
  const rp_function *function;
  for (size_t f = 0; (function = rp_bundle_function(job->bundle, f)); f++) {
    for (size_t i = 0; i < function->binding_count; i++) {
      const rp_binding *binding = &function->bindings[i];
      if (binding->kind != RP_BINDING_RESOURCE || rp_bundle_find_value(bundle, binding->name))
        continue;
      const rp_value *given = NULL;
      for (size_t k = job->files.count; k-- && !given;)
        given = rp_bundle_find_value(job->files.at[k], binding->name);
      CLI_TRY(rp_bundle_add_value(bundle, binding->name, given ? given : binding->value, err));
    }
  }
  return RP_OK;
}

static rp_status save(const cli_call *call, const rp_save_options *how, const cli_job *job,
                      const cli_outputs *outputs, rp_error *err) {
  if (!holds_named_values(how->format)) {
    if (outputs->outfeed.count) cli_warn(NULL, "the outfeed is not saved; a .rpb would hold it");
    return rp_literal_save(outputs->result, call->output, how, &call->options, err);
  }
  rp_bundle *bundle;
  CLI_TRY(rp_bundle_create(&call->options, &bundle, err));
  rp_status status = add_results(job->function, outputs, bundle, err);
  if (status == RP_OK) status = add_other_resources(job, bundle, err);
  if (status == RP_OK) status = rp_bundle_save(bundle, call->output, how, &call->options, err);
  rp_bundle_release(bundle);
  return status;
}

static rp_status print(const cli_call *call, const cli_outputs *outputs, rp_error *err) {
  for (size_t i = 0; i < outputs->outfeed.count; i++) {
    printf("outfeed%zu: ", i);
    CLI_TRY(cli_print_literal(outputs->outfeed.at[i], &call->options, err));
  }
  return cli_print_literal(outputs->result, &call->options, err);
}

static int run(const cli_call *call) {
  const settings *own = call->settings;
  rp_error err;
  rp_save_options how;
  cli_job job = {0};
  cli_outputs outputs = {0};
  rp_status status = plan_output(call, &how, &err);
  if (status == RP_OK) status = cli_job_open(&job, call, &own->inputs, CLI_RECORD_IF_ASKED, &err);
  if (status == RP_OK) status = cli_job_compile(&job, &err);
  if (status == RP_OK) {
    status = cli_execute(&job.engine, job.executable, &job.inputs, &outputs, &err);
    cli_context(&err, status, "%s", job.path);
  }
  if (status == RP_OK)
    status = call->output ? save(call, &how, &job, &outputs, &err) : print(call, &outputs, &err);
  cli_outputs_free(&outputs);
  cli_job_close(&job);
  return cli_finish(status, &err);
}

const cli_command cli_run_command = {
    .name = "run",
    .usage = "FILE [ARG...]",
    .summary = "Execute a bundle, snapshot or module, and print or save its result",
    .details = "An ARG is a file, or a literal such as 'f32[2] {1, 2}'. It goes by position, or\n"
               "as NAME=ARG. A file of named values (rpb, npz, safetensors) gives every argument\n"
               "that it has a name for. With no ARG, the first stored case is run.\n\n"
               "An OUT that holds named values also gets the new values of the resources, so it\n"
               "can be an ARG of the next run.\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags =
        (const cli_flag[]){
            CLI_OUTPUT, CLI_TO, CLI_FORCE, CLI_INPUT_FLAGS(settings), CLI_ENGINE_FLAGS, {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
