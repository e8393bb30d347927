#include "tests/support/modules.h"

rp_module *module_from_text(const char *text) {
  rp_module *module;
  assert_ok(rp_module_parse(text_bytes(text), NULL, &module, &test_error));
  return module;
}

static rp_buffer written(const rp_module *module,
                         rp_status (*write)(const rp_module *, rp_sink, const rp_options *,
                                            rp_error *)) {
  rp_env env = warning_env();
  rp_options opts = rp_env_options(&env);
  rp_buffer out = rp_buffer_make(&env);
  assert_ok(write(module, rp_buffer_as_sink(&out), &opts, &test_error));
  return out;
}

rp_buffer module_text(const rp_module *module) { return written(module, rp_module_print); }
rp_buffer module_proto(const rp_module *module) { return written(module, rp_module_encode); }

void assert_prints(const rp_module *module, const char *words) {
  rp_buffer text = module_text(module);
  if (!strstr(text.data, words)) fail_msg("want \"%s\" in:\n%s", words, text.data);
  rp_buffer_free(&text);
}

static void assert_written_as(rp_buffer got, const rp_buffer *want) {
  assert_same_bytes(buffer_bytes(&got), buffer_bytes(want));
  rp_buffer_free(&got);
}

void assert_round_trips(const rp_module *module) {
  rp_buffer text = module_text(module), proto = module_proto(module);
  rp_module *parsed = module_from_text(text.data), *decoded;
  assert_ok(rp_module_decode(buffer_bytes(&proto), NULL, &decoded, &test_error));
  assert_written_as(module_text(parsed), &text);
  assert_written_as(module_proto(parsed), &proto);
  assert_written_as(module_proto(decoded), &proto);
  assert_string_equal(warnings, "");
  rp_module_release(parsed);
  rp_module_release(decoded);
  rp_buffer_free(&text);
  rp_buffer_free(&proto);
}

const rp_instr *entry_instr(const rp_module *module, const char *name) {
  for (int i = 0; i < module->entry->instrs.count; i++)
    if (strcmp(module->entry->instrs.at[i]->name, name) == 0) return module->entry->instrs.at[i];
  fail_msg("the entry has no instruction %s", name);
  return NULL;
}
