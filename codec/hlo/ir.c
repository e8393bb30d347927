#include "codec/hlo/ir.h"

rp_status rp_module_new(rp_module **out, const rp_env *env) {
  rp_module *module = *out = rp_alloc(&env->allocator, sizeof *module);
  if (!module) return rp_fail_memory(env);
  *module = (rp_module){.arena = rp_arena_make(env), .name = ""};
  atomic_init(&module->references, 1);
  return RP_OK;
}

rp_module *rp_module_retain(const rp_module *module) {
  rp_module *shared = (rp_module *)module;
  if (shared) atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
  return shared;
}

void rp_module_release(rp_module *module) {
  if (!module || atomic_fetch_sub_explicit(&module->references, 1, memory_order_acq_rel) > 1)
    return;
  for (int i = 0; i < module->literals.count; i++) rp_literal_release(module->literals.at[i]);
  rp_allocator allocator = module->arena.allocator;
  rp_arena_free(&module->arena);
  rp_free(&allocator, module, sizeof *module);
}

typedef struct {
  rp_module *module;
  rp_literal *literal;
} keeping;

static rp_status keep(void *context) {
  keeping *k = context;
  RP_PUSH(&k->module->arena, k->module->literals, k->literal);
  return RP_OK;
}

rp_status rp_module_keep(rp_module *module, rp_literal *literal, const rp_env *env) {
  rp_status status = rp_arena_guard(&module->arena, keep, &(keeping){module, literal}, env);
  if (status != RP_OK) rp_literal_release(literal);
  return status;
}

rp_computation *rp_module_add_computation(rp_module *module, const char *name) {
  rp_computation *computation = RP_NEW(&module->arena, rp_computation, 1);
  computation->name = name;
  computation->index = module->computations.count;
  RP_PUSH(&module->arena, module->computations, computation);
  return computation;
}

rp_instr *rp_computation_add(rp_arena *arena, rp_computation *computation, const rp_instr *model) {
  rp_instr *instr = rp_arena_copy(arena, model, 1, sizeof *model);
  instr->index = computation->instrs.count;
  instr->operands = rp_arena_copy(arena, model->operands, model->operand_count, sizeof(rp_instr *));
  if (model->callee_count)
    instr->callees =
        rp_arena_copy(arena, model->callees, model->callee_count, sizeof(rp_computation *));
  RP_PUSH(arena, computation->instrs, instr);
  return instr;
}

const char *rp_module_name(const rp_module *module) { return module->name; }
size_t rp_module_parameter_count(const rp_module *module) {
  return (size_t)module->parameter_count;
}
const rp_shape *rp_module_result_shape(const rp_module *module) { return module->result_shape; }

const rp_shape *rp_module_parameter_shape(const rp_module *module, size_t number) {
  return number < (size_t)module->parameter_count ? &module->parameter_shapes[number] : NULL;
}
