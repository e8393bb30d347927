/* reprise pack: builds a bundle from modules, snapshots, bundles and values. */
#include "../saving.h"
#include "draft.h"

typedef struct {
  const char *parameter_names, *result_names, *case_name, *result, *storage;
  cli_words constants, resources, becomes, infeed, outfeed;
  cli_number rtol, atol;
  bool exact, strip;
} settings;

/* The values of `words`, in their order. */
static rp_status read_list(pack_draft *draft, cli_words words, const rp_value *const **out,
                           size_t *count) {
  pack_values values = {0};
  rp_status status = RP_OK;
  for (size_t i = 0; status == RP_OK && i < words.count; i++)
    status = pack_read_values(draft, words.at[i], &values);
  const rp_value **list = pack_keep(draft, cli_allocate(values.count, sizeof *list));
  for (size_t i = 0; i < values.count; i++) list[i] = values.at[i].value;
  free(values.at);
  *out = list;
  *count = values.count;
  return status;
}

static rp_status set_tolerance(const settings *chosen, rp_case *one, rp_error *err) {
  bool given = chosen->rtol.given || chosen->atol.given;
  if (given && chosen->exact)
    return cli_fail(err, RP_INVALID, "--exact excludes --rtol and --atol");
  if (!given && !chosen->exact) return RP_OK;
  one->tolerance = given ? RP_TOLERANCE_GIVEN : RP_TOLERANCE_EXACT;
  one->rtol = chosen->rtol.value;
  one->atol = chosen->atol.value;
  return RP_OK;
}

static rp_status add_new_case(pack_draft *draft, const settings *chosen, pack_function *function) {
  rp_case model = {.struct_size = sizeof model};
  CLI_TRY(read_list(draft, chosen->infeed, &model.infeed, &model.infeed_count));
  CLI_TRY(read_list(draft, chosen->outfeed, &model.outfeed, &model.outfeed_count));
  if (chosen->result) {
    const char *word = chosen->result;
    const rp_value *const *results;
    size_t count;
    CLI_TRY(read_list(draft, (cli_words){&word, 1}, &results, &count));
    if (count != 1)
      return cli_fail(draft->err, RP_INVALID,
                      "--result: %s holds %zu values; named results go among the parts", word,
                      count);
    model.result = results[0];
  }
  return pack_add_case(draft, function, model);
}

static bool wants_new_case(const pack_draft *draft, const settings *chosen) {
  return (draft->loose.count && draft->functions.count) || chosen->result || chosen->infeed.count ||
         chosen->outfeed.count;
}

static bool describes_case(const settings *chosen) {
  return chosen->case_name || chosen->exact || chosen->rtol.given || chosen->atol.given;
}

static bool changes_signature(const settings *chosen) {
  return chosen->parameter_names || chosen->result_names || chosen->constants.count ||
         chosen->resources.count || chosen->becomes.count;
}

static rp_status change_signature(pack_draft *draft, const settings *chosen,
                                  pack_function *function) {
  if (chosen->parameter_names)
    CLI_TRY(pack_name_parameters(draft, function, chosen->parameter_names));
  if (chosen->result_names) CLI_TRY(pack_name_results(draft, function, chosen->result_names));
  for (size_t i = 0; i < chosen->constants.count; i++)
    CLI_TRY(pack_store(draft, function, RP_BINDING_CONSTANT, chosen->constants.at[i]));
  for (size_t i = 0; i < chosen->resources.count; i++)
    CLI_TRY(pack_store(draft, function, RP_BINDING_RESOURCE, chosen->resources.at[i]));
  return pack_connect_resources(draft, function, chosen->becomes);
}

static rp_status apply_settings(pack_draft *draft, const settings *chosen) {
  bool new_case = wants_new_case(draft, chosen);
  if (!new_case && !describes_case(chosen) && !changes_signature(chosen) && !draft->call->function)
    return RP_OK;
  pack_function *function;
  CLI_TRY(pack_chosen_function(draft, &function));
  CLI_TRY(change_signature(draft, chosen, function));
  if (new_case || (describes_case(chosen) && !function->cases.count))
    CLI_TRY(add_new_case(draft, chosen, function));
  if (!describes_case(chosen)) return RP_OK;
  rp_case *last = &function->cases.at[function->cases.count - 1].recorded;
  if (chosen->case_name) last->name = chosen->case_name;
  return set_tolerance(chosen, last, draft->err);
}

static rp_status pack(pack_draft *draft, rp_bundle **bundle) {
  const cli_call *call = draft->call;
  const settings *chosen = call->settings;
  if (!call->output)
    return cli_fail(draft->err, RP_INVALID, "name the bundle to write, with -o OUT.rpb");
  rp_save_options how;
  CLI_TRY(cli_watched_save_options(call, call->output, &how, draft->err));
  CLI_TRY(rp_bundle_create(&call->options, &draft->holder, draft->err));
  for (size_t i = 0; i < call->operands.count; i++)
    CLI_TRY(pack_add_part(draft, call->operands.at[i]));
  CLI_TRY(apply_settings(draft, chosen));
  CLI_TRY(pack_assemble(draft, chosen->strip, bundle));
  CLI_TRY(cli_set_storage(*bundle, chosen->storage, draft->storage, draft->err));
  return rp_bundle_save(*bundle, call->output, &how, &call->options, draft->err);
}

static int run(const cli_call *call) {
  rp_error err;
  pack_draft draft = {.call = call, .err = &err};
  rp_bundle *bundle = NULL;
  rp_status status = pack(&draft, &bundle);
  rp_bundle_release(bundle);
  pack_draft_free(&draft);
  return cli_finish_saving(status, &err);
}

static const cli_flag flags[] = {
    CLI_OUTPUT,
    CLI_SHARED("function", 0, CLI_TEXT, function, "NAME",
               "the function that values and snapshots go to"),
    CLI_FLAG("parameter-names", CLI_TEXT, settings, parameter_names, "A,B",
             "name the function's arguments"),
    CLI_FLAG("result-names", CLI_TEXT, settings, result_names, "A,B", "name its results"),
    CLI_FLAG("constants", CLI_LIST, settings, constants, "VALUES",
             "store these arguments once, as weights"),
    CLI_FLAG("resources", CLI_LIST, settings, resources, "VALUES",
             "store these as state that calls replace"),
    CLI_FLAG("becomes", CLI_LIST, settings, becomes, "NAME=RESULT",
             "the result that replaces a resource"),
    CLI_FLAG("case", CLI_TEXT, settings, case_name, "NAME", "name the last case"),
    CLI_FLAG("result", CLI_TEXT, settings, result, "VALUE", "the new case's expected result"),
    CLI_FLAG("infeed", CLI_LIST, settings, infeed, "VALUES", "its infeed"),
    CLI_FLAG("outfeed", CLI_LIST, settings, outfeed, "VALUES", "its expected outfeed"),
    CLI_FLAG("rtol", CLI_NUMBER, settings, rtol, "R", "the last case's relative tolerance"),
    CLI_FLAG("atol", CLI_NUMBER, settings, atol, "A", "its absolute tolerance"),
    CLI_FLAG("exact", CLI_SWITCH, settings, exact, NULL, "allow it no difference"),
    CLI_FLAG("strip", CLI_SWITCH, settings, strip, NULL,
             "remove names and source paths, for sharing"),
    CLI_STORAGE_FLAG(settings),
    CLI_TYPE,
    CLI_FROM,
    CLI_TO,
    CLI_FORCE,
    {0},
};

const cli_command cli_pack_command = {
    .name = "pack",
    .usage = "PART... -o OUT",
    .summary = "Build a bundle from modules, snapshots, bundles and values",
    .details = "A PART is a file, a folder from 'unpack', or a literal such as 'f32[2] {1, 2}'.\n"
               "NAME=PART names its function or value. Modules become functions, and snapshots\n"
               "add cases. Values, matched with arguments and results by name or else by\n"
               "position, make one new case; with no module they make a bundle of values.\n"
               "To add to a bundle, give it as the first PART and as OUT, with --force.\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags = flags,
    .settings_size = sizeof(settings),
    .run = run,
};
