/* reprise replay */
#include <string.h>

#include "../files.h"
#include "../heap.h"
#include "check.h"
#include "sources.h"

typedef struct {
  cli_tolerance tolerance;
  bool strict, optimized, quiet;
} settings;

/* The module from before optimization, of the snapshots that are being replayed. */
typedef struct {
  const char *of; /* their cli_source.module */
  char *path;
  rp_module *module; /* NULL if there is none */
} pairing;

typedef struct {
  const cli_call *call;
  const settings *own;
  rp_load_options how;
  cli_engine engine;
  cli_programs programs;
  pairing original;
  cli_outcomes outcomes;
  rp_error err;
} replayer;

static char *copy(const char *text) { return text ? cli_format("%s", text) : NULL; }

/* ---- Outcomes ---- */

/* Under its module's heading, a dump goes by the rest of its file's name. */
static cli_outcome outcome_for(const cli_source *source) {
  const char *name = source->module ? source->path + strlen(source->module) + 1 : source->path;
  return (cli_outcome){
      .file = copy(source->path), .module = copy(source->module), .name = copy(name)};
}

static cli_outcome outcome_among(const cli_source *source, const rp_function *function,
                                 const rp_case *recorded) {
  return (cli_outcome){.file = copy(source->path),
                       .module = cli_format("%s: %s", source->path, function->name),
                       .name = copy(recorded->name)};
}

static void add_error(replayer *r, cli_outcome outcome, rp_status status) {
  outcome.verdict = CLI_ERROR;
  outcome.status = status;
  outcome.reason = copy(r->err.message);
  /* What stops a module stops each of its cases in the same words. Once is enough. */
  const cli_outcome *last = r->outcomes.count ? &r->outcomes.at[r->outcomes.count - 1] : NULL;
  if (!last || !last->reason || strcmp(last->reason, outcome.reason) != 0)
    cli_finish(status, &r->err);
  CLI_PUSH(r->outcomes, outcome);
}

static void add_error_about(replayer *r, const char *path, rp_status status) {
  add_error(r, (cli_outcome){.file = copy(path), .name = copy(path)}, status);
}

/* ---- Pairing ---- */

static void forget_original(pairing *original) {
  rp_module_release(original->module);
  free(original->path);
  *original = (pairing){0};
}

static rp_status load_original(replayer *r) {
  rp_bundle *bundle;
  CLI_TRY(rp_bundle_load(r->original.path, NULL, &r->call->options, &bundle, &r->err));
  const rp_function *function;
  rp_status status = rp_bundle_find_function(bundle, NULL, &function, &r->err);
  if (status == RP_OK) r->original.module = rp_module_retain(function->module);
  rp_bundle_release(bundle);
  return cli_context(&r->err, status, "%s", r->original.path);
}

static void warn_unpaired(replayer *r, const char *cause) {
  char *warning = cli_format("%s: replaying the optimized module instead of the original: %s",
                             r->original.of, cause);
  cli_warn(NULL, warning);
  free(warning);
}

/* Moves on to the module of `source`. If its original is unusable, the snapshots' own is left. */
static void pair_with_original(replayer *r, const cli_source *source) {
  if (source->module && r->original.of && strcmp(source->module, r->original.of) == 0) return;
  forget_original(&r->original);
  if (!source->module) return;
  cli_programs_clear(&r->programs);
  r->original.of = source->module;
  if (!r->own->optimized) r->original.path = cli_original_of(source);
  rp_status status = r->original.path ? load_original(r) : RP_OK;
  if (status == RP_OK) return;
  /* XLA's text leaves out large constants, so it is no fault that it cannot serve. */
  if (rp_format_from_path(r->original.path) == RP_FORMAT_HLO_PB)
    add_error_about(r, r->original.path, status);
  else
    warn_unpaired(r, r->err.message);
}

static rp_status load(replayer *r, const cli_source *source, rp_bundle **out) {
  rp_load_options how = r->how;
  how.module = source->optimized ? r->original.module : NULL;
  rp_status status = rp_bundle_load(source->path, &how, &r->call->options, out, &r->err);
  if (status != RP_INVALID || !how.module) return status;
  /* Another program, dumped into the same folder, may have overwritten the original. */
  CLI_TRY(rp_bundle_load(source->path, &r->how, &r->call->options, out, &r->err));
  warn_unpaired(r, "the two do not take and give the same shapes");
  return RP_OK;
}

/* ---- Replaying ---- */

static void replay_case(replayer *r, const cli_check *check, cli_outcome outcome) {
  const char *module = outcome.module ? outcome.module : outcome.file;
  rp_status status = check->program->failure.status;
  if (status != RP_OK) {
    r->err = check->program->failure;
    cli_context(&r->err, status, "%s", module);
  } else if ((status = cli_check_case(check, &outcome, &r->err)) != RP_OK &&
             strncmp(r->err.message, outcome.file, strlen(outcome.file)) != 0) {
    cli_context(&r->err, status, outcome.module ? "%s: %s" : "%s", module, outcome.name);
  }
  if (status != RP_OK)
    add_error(r, outcome, status);
  else
    CLI_PUSH(r->outcomes, outcome);
}

static void replay_function(replayer *r, const cli_source *source, const rp_bundle *bundle,
                            const rp_function *function) {
  size_t count = rp_function_case_count(function);
  if (!count) return;
  rp_compile_options how = cli_compile_options(r->call, bundle);
  /* An earlier copy of the module may have come without its code. */
  if (how.trusted_code && rp_function_code_count(function)) cli_programs_clear(&r->programs);
  cli_check check = {
      .engine = &r->engine,
      .opts = &r->call->options,
      .tolerance = r->own->tolerance,
      .program = cli_program_for(&r->programs, function->module, r->engine.client, &how,
                                 &r->call->options),
      .function = function,
  };
  bool is_alone = count == 1 && rp_bundle_function_count(bundle) == 1;
  for (size_t i = 0; i < count; i++) {
    check.recorded = rp_function_case(function, i);
    cli_outcome outcome =
        is_alone ? outcome_for(source) : outcome_among(source, function, check.recorded);
    if (function->module == r->original.module) outcome.module_file = copy(r->original.path);
    outcome.optimized = function->optimized;
    outcome.lacks_result = source->optimized && !check.recorded->result;
    replay_case(r, &check, outcome);
  }
}

static void replay_source(replayer *r, const cli_source *source) {
  if (source->error) {
    cli_fail(&r->err, RP_INVALID, "%s: %s", source->path, strerror(source->error));
    add_error_about(r, source->path, RP_INVALID);
    return;
  }
  pair_with_original(r, source);
  rp_bundle *bundle;
  rp_status status = load(r, source, &bundle);
  if (status != RP_OK) {
    add_error(r, outcome_for(source), status);
    return;
  }
  size_t cases = 0;
  const rp_function *function;
  for (size_t i = 0; (function = rp_bundle_function(bundle, i)); i++) {
    if (r->call->function && strcmp(r->call->function, function->name) != 0) continue;
    replay_function(r, source, bundle, function);
    cases += rp_function_case_count(function);
  }
  /* A folder may well hold bundles of other kinds, but a snapshot with no case is a broken one. */
  rp_format format = rp_bundle_format(bundle);
  bool may_lack_cases =
      r->call->function || format == RP_FORMAT_BUNDLE || format == RP_FORMAT_BUNDLE_TEXT;
  if (!cases && (source->named || !may_lack_cases)) {
    cli_fail(&r->err, RP_INVALID,
             "%s: holds no case to replay: no module with recorded arguments%s", source->path,
             r->call->function ? " has that --function name" : "");
    add_error(r, outcome_for(source), RP_INVALID);
  }
  rp_bundle_release(bundle);
}

static void add_empty_folder(replayer *r, const char *path) {
  cli_fail(
      &r->err, RP_INVALID,
      "%s: no case to replay in this folder. To make some, run a JAX or TensorFlow program with\n"
      "  XLA_FLAGS=\"--xla_dump_to=%s --xla_dump_hlo_snapshots --xla_dump_hlo_as_proto\"\n"
      "  JAX_ENABLE_COMPILATION_CACHE=false\n"
      "XLA writes no snapshot after a hit in that cache, or for a run on several devices.\n"
      "On a GPU, the flag is --xla_dump_hlo_unoptimized_snapshots, which records no results.",
      path, path);
  add_error_about(r, path, RP_INVALID);
}

static void replay_all(replayer *r) {
  cli_words paths = r->call->operands;
  cli_sources sources = cli_find_sources(paths, &r->call->options);
  bool *has_outcome = cli_allocate(paths.count, sizeof *has_outcome);
  for (size_t i = 0; i < sources.count; i++) {
    size_t before = r->outcomes.count;
    replay_source(r, &sources.at[i]);
    has_outcome[sources.at[i].operand] |= r->outcomes.count > before;
  }
  for (size_t i = 0; i < paths.count; i++)
    if (!has_outcome[i]) add_empty_folder(r, paths.at[i]);
  free(has_outcome);
  forget_original(&r->original);
  cli_programs_clear(&r->programs);
  cli_sources_free(&sources);
}

/* The highest code of any case. */
static int exit_code_of(const cli_outcomes *outcomes, bool strict) {
  int worst = CLI_EXIT_OK;
  for (size_t i = 0; i < outcomes->count; i++) {
    const cli_outcome *outcome = &outcomes->at[i];
    bool fails = outcome->verdict == CLI_FAILED || (strict && outcome->verdict == CLI_UNCHECKED);
    int code = fails ? CLI_EXIT_MISMATCH : cli_exit_code(outcome->status);
    if (code > worst) worst = code;
  }
  return worst;
}

static int replay(const cli_call *call) {
  const settings *own = call->settings;
  if (own->tolerance.exact && (own->tolerance.rtol.given || own->tolerance.atol.given))
    return cli_error(CLI_EXIT_INPUT, "replay: --exact excludes --rtol and --atol");
  replayer r = {.call = call, .own = own};
  rp_status status = cli_load_options(call, &r.how, &r.err);
  if (status == RP_OK) status = cli_engine_open(&r.engine, call, CLI_NEVER_RECORD, &r.err);
  if (status == RP_OK) replay_all(&r);
  cli_engine_close(&r.engine);
  if (status != RP_OK) return cli_finish(status, &r.err);

  if (call->json)
    cli_report_json(&r.outcomes);
  else
    cli_report_text(&r.outcomes, own->quiet);
  int exit_code = exit_code_of(&r.outcomes, own->strict);
  cli_outcomes_free(&r.outcomes);
  return exit_code;
}

const cli_command cli_replay_command = {
    .name = "replay",
    .usage = "PATH...",
    .summary = "Run recorded cases, and compare with what was recorded",
    .details =
        "A PATH is a snapshot, a bundle, or a folder of them, such as the one that a JAX\n"
        "or TensorFlow program fills when it runs with\n"
        "  XLA_FLAGS=\"--xla_dump_to=D --xla_dump_hlo_snapshots --xla_dump_hlo_as_proto\"\n\n"
        "Floats agree if |got - want| <= atol + rtol * |want|. The defaults follow the\n"
        "narrowest float type that each result depends on. A case with no recorded\n"
        "result, or one that depends on a stateful rng, is unchecked, never passed.\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags =
        (const cli_flag[]){
            CLI_FLAG("rtol", CLI_NUMBER, settings, tolerance.rtol, "X", "the relative tolerance"),
            CLI_FLAG("atol", CLI_NUMBER, settings, tolerance.atol, "X", "the absolute tolerance"),
            CLI_FLAG("exact", CLI_SWITCH, settings, tolerance.exact, NULL, "allow no difference"),
            CLI_FLAG("strict", CLI_SWITCH, settings, strict, NULL,
                     "exit with 1 if any case is unchecked"),
            CLI_FLAG("optimized", CLI_SWITCH, settings, optimized, NULL,
                     "run a snapshot's own module, not the one from before optimization"),
            CLI_FLAG("quiet", CLI_SWITCH, settings, quiet, NULL, "do not list the cases that pass"),
            CLI_JSON,
            CLI_FUNCTION,
            CLI_FROM,
            CLI_ENGINE_FLAGS,
            {0},
        },
    .settings_size = sizeof(settings),
    .run = replay,
};
