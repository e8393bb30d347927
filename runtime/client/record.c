#include "runtime/client/record.h"

#include <inttypes.h>
#include <reprise/file.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NAME_LIMIT = 64 };

rp_status rp_record_begin(rp_execution *execution, const rp_env *env) {
  for (size_t i = 0; i < execution->argument_count; i++) {
    rp_run_argument *argument = &execution->arguments[i];
    if (argument->given->event) RP_TRY(rp_event_wait(argument->given->event, env->error));
    /* Where the literal shares the memory, that keeps the run from writing to it. */
    RP_TRY(rp_device_buffer_read(argument->given, &argument->recorded, env));
  }
  return RP_OK;
}

/* The work of writing one bundle, under the arena's guard. */
typedef struct {
  const rp_execution *execution;
  rp_arena arena;
  rp_bundle *bundle;
  rp_literal *result;
  const rp_env *env;
} recording;

static rp_status hold_feed(recording *job, const rp_feed *log, const rp_value *const **out,
                           size_t *count) {
  const rp_value **values = RP_NEW(&job->arena, const rp_value *, log->count);
  *out = values;
  *count = log->count;
  for (const rp_feed_item *item = log->first; item; item = item->next)
    RP_TRY(rp_bundle_hold(job->bundle, item->value, values++, job->env->error));
  return RP_OK;
}

static rp_status fill_bundle(recording *job) {
  const rp_execution *execution = job->execution;
  rp_error *err = job->env->error;
  const rp_module *module = execution->executable->module;
  const rp_function model = {
      .struct_size = sizeof model, .module = module, .optimized = rp_module_is_optimized(module)};
  const rp_function *function;
  RP_TRY(rp_bundle_add_function(job->bundle, &model, &function, err));

  const rp_value **arguments = RP_NEW(&job->arena, const rp_value *, execution->argument_count);
  for (size_t i = 0; i < execution->argument_count; i++)
    RP_TRY(rp_bundle_hold(job->bundle, execution->arguments[i].recorded, &arguments[i], err));
  const rp_platform *platform = execution->launch.device->client->platform;
  rp_case call = {.struct_size = sizeof call,
                  .arguments = arguments,
                  .argument_count = execution->argument_count,
                  .platform = platform == &rp_host_platform ? "cpu" : platform->name,
                  .origin = rp_arena_format(&job->arena, "reprise %s, back end %s", rp_version(),
                                            rp_backend_name(execution->launch.variant.backend))};
  RP_TRY(hold_feed(job, &execution->launch.infeed_log, &call.infeed, &call.infeed_count));
  RP_TRY(hold_feed(job, &execution->launch.outfeed_log, &call.outfeed, &call.outfeed_count));
  RP_TRY(rp_device_buffer_read(execution->result, &job->result, job->env));
  RP_TRY(rp_bundle_hold(job->bundle, job->result, &call.result, err));
  return rp_bundle_add_case(job->bundle, function, &call, err);
}

/* Makes the folder and those above it. A failure shows when the file is written. */
static void make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0777);
    *slash = '/';
  }
}

/* Names sort in the order of the runs, and differ between processes that share the folder. Of the
 * module's name, only what is harmless in a path is kept. */
static char *choose_path(recording *job) {
  static _Atomic uint64_t runs;
  const char *module = rp_module_name(job->execution->executable->module);
  char *name = rp_arena_string(&job->arena, module, strnlen(module, NAME_LIMIT));
  for (char *c = name; *c; c++) {
    bool letter = (*c | 0x20) >= 'a' && (*c | 0x20) <= 'z';
    if (!letter && (*c < '0' || *c > '9') && *c != '-') *c = '_';
  }
  return rp_arena_format(&job->arena, "%s/%lld-%d-%08" PRIu64 ".%s.rpb",
                         job->execution->launch.device->client->record_directory,
                         (long long)time(NULL), (int)getpid(), runs++, name);
}

static rp_status write_bundle(void *context) {
  recording *job = context;
  rp_options options = rp_env_options(job->env);
  RP_TRY(rp_bundle_create(&options, &job->bundle, job->env->error));
  RP_TRY(fill_bundle(job));
  char *path = choose_path(job);
  make_folders(path);
  return rp_bundle_save(job->bundle, path, NULL, &options, job->env->error);
}

void rp_record_end(rp_execution *execution, rp_status status) {
  rp_client *client = execution->launch.device->client;
  if (status == RP_OK) {
    rp_error failure;
    rp_env env = rp_client_env(client, &failure);
    recording job = {.execution = execution, .arena = rp_object_arena(client), .env = &env};
    if (rp_arena_guard(&job.arena, write_bundle, &job, &env) != RP_OK)
      rp_warn(&env, "a run was not recorded: %s", failure.message);
    rp_literal_release(job.result);
    rp_bundle_release(job.bundle);
    rp_arena_free(&job.arena);
  }
  for (size_t i = 0; i < execution->argument_count; i++)
    rp_literal_release(execution->arguments[i].recorded);
  rp_feed_clear(client, &execution->launch.infeed_log);
  rp_feed_clear(client, &execution->launch.outfeed_log);
}
