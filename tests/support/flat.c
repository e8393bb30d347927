#include "tests/support/flat.h"

#include "tests/support/modules.h"

static rp_module *module;
static rp_arena arena;
static rp_flat flat;

int flat_teardown(void **state) {
  (void)state;
  rp_arena_free(&arena);
  rp_module_release(module);
  module = NULL;
  return 0;
}

rp_flat *flat_from_text(const char *text) {
  flat_teardown(NULL);
  rp_env env = test_env();
  module = module_from_text(text);
  arena = rp_arena_make(&env);
  flat = rp_flatten(module, module->parameter_shapes, module->result_shape, &arena);
  return &flat;
}

const rp_computation *after_pass(rp_pass *pass, const char *text) {
  rp_run_pass(flat_from_text(text), pass);
  return flat.entry;
}

const char *ops_of(const rp_computation *computation) {
  const char *text = "";
  for (int i = 0; i < computation->instrs.count - 1; i++) {
    rp_op op = computation->instrs.at[i]->op;
    if (op != RP_OP_PARAMETER)
      text = rp_arena_format(&arena, "%s%s%s", text, *text ? " " : "", rp_op_name(op));
  }
  return text;
}

const rp_instr *first_op(const rp_computation *computation, rp_op op) {
  for (int i = 0; i < computation->instrs.count; i++)
    if (computation->instrs.at[i]->op == op) return computation->instrs.at[i];
  fail_msg("there is no %s among: %s", rp_op_name(op), ops_of(computation));
  return NULL;
}
