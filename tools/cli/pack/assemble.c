/* Makes a bundle of a draft, with or without its names. */
#include "draft.h"

static const char *numbered(pack_draft *draft, const char *noun, size_t number) {
  return pack_keep(draft, cli_format("%s%zu", noun, number));
}

/* The caller releases *module. */
static rp_status strip_function(pack_draft *draft, size_t index, rp_module **module) {
  pack_function *function = &draft->functions.at[index];
  rp_function *signature = &function->signature;
  CLI_TRY(rp_module_strip(signature->module, &draft->call->options, module, draft->err));
  signature->module = *module;
  signature->name = numbered(draft, "function", index);
  signature->result_names = NULL;
  signature->tree = NULL;
  for (size_t i = 0; i < signature->binding_count; i++) {
    function->bindings[i].name = numbered(draft, "arg", i);
    function->bindings[i].argument = (rp_bytes){0};
  }
  for (size_t i = 0; i < function->cases.count; i++) {
    function->cases.at[i].recorded.name = NULL;
    function->cases.at[i].recorded.origin = NULL;
  }
  if (function->code.count)
    cli_warn(NULL, "compiled code can hold names and paths, so --strip leaves it out");
  function->code.count = 0;
  return RP_OK;
}

static rp_status add_function(const pack_draft *draft, const pack_function *function,
                              rp_bundle *bundle) {
  const rp_function *added;
  CLI_TRY(rp_bundle_add_function(bundle, &function->signature, &added, draft->err));
  for (size_t i = 0; i < function->cases.count; i++) {
    const pack_case *one = &function->cases.at[i];
    CLI_TRY(cli_context(draft->err, rp_bundle_add_case(bundle, added, &one->recorded, draft->err),
                        "%s", one->given_in));
  }
  for (size_t i = 0; i < function->code.count; i++)
    CLI_TRY(rp_bundle_add_code(bundle, added, function->code.at[i], draft->err));
  return RP_OK;
}

static rp_status add_values(pack_draft *draft, const pack_values *values, bool strip,
                            rp_bundle *bundle) {
  for (size_t i = 0; i < values->count; i++) {
    const pack_value *value = &values->at[i];
    const char *name = value->name;
    if (strip) name = numbered(draft, "arr_", rp_bundle_value_count(bundle));
    if (!*name && rp_bundle_find_value(bundle, name))
      return cli_fail(draft->err, RP_INVALID,
                      "%s: only one value can go without a name; give it one, as NAME=FILE",
                      value->given_in);
    CLI_TRY(cli_context(draft->err, rp_bundle_add_value(bundle, name, value->value, draft->err),
                        "%s", value->given_in));
  }
  return RP_OK;
}

rp_status pack_assemble(pack_draft *draft, bool strip, rp_bundle **out) {
  CLI_TRY(rp_bundle_create(&draft->call->options, out, draft->err));
  for (size_t i = 0; i < draft->functions.count; i++) {
    rp_module *stripped = NULL;
    rp_status status = strip ? strip_function(draft, i, &stripped) : RP_OK;
    if (status == RP_OK) status = add_function(draft, &draft->functions.at[i], *out);
    rp_module_release(stripped);
    CLI_TRY(status);
  }
  CLI_TRY(add_values(draft, &draft->kept, strip, *out));
  return add_values(draft, &draft->loose, strip, *out);
}
