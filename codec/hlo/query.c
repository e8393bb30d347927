/* What the public header tells of a module's contents. */
#include <stdlib.h>
#include <string.h>

#include "codec/hlo/attribute_table.h"

const char *rp_module_parameter_name(const rp_module *module, size_t number) {
  if (number >= (size_t)module->entry->parameters.count) return NULL;
  const rp_instr *parameter = module->entry->parameters.at[number];
  const char *recorded = rp_instr_source(module, parameter).op_name;
  /* TensorFlow gives all its parameters this one name. */
  return *recorded && strcmp(recorded, "XLA_Args") != 0 ? recorded : parameter->name;
}

bool rp_module_is_optimized(const rp_module *module) { return module->scheduled; }

typedef struct {
  const char *opcode;
  size_t count;
} tally;

typedef struct {
  const rp_module *module;
  rp_arena arena;
  rp_map by_opcode;
  RP_LIST(tally *) tallies;
} census;

static void count_instr(census *c, const rp_instr *instr) {
  const char *opcode = rp_instr_opcode(instr);
  void **slot = rp_map_slot(&c->by_opcode, &c->arena, opcode, strlen(opcode));
  if (!*slot) {
    *slot = rp_arena_copy(&c->arena, &(tally){opcode, 0}, 1, sizeof(tally));
    RP_PUSH(&c->arena, c->tallies, *slot);
  }
  ((tally *)*slot)->count++;
}

static rp_status count_all(void *context) {
  census *c = context;
  for (int i = 0; i < c->module->computations.count; i++) {
    const rp_computation *computation = c->module->computations.at[i];
    for (int k = 0; k < computation->instrs.count; k++) count_instr(c, computation->instrs.at[k]);
  }
  return RP_OK;
}

static int by_frequency(const void *left, const void *right) {
  const tally *a = *(tally *const *)left, *b = *(tally *const *)right;
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  return strcmp(a->opcode, b->opcode);
}

rp_status rp_module_count_ops(const rp_module *module,
                              void (*each)(void *context, const char *opcode, size_t count),
                              void *context, const rp_options *opts, rp_error *err) {
  rp_env env;
  RP_TRY(rp_env_init(&env, opts, err));
  census c = {.module = module, .arena = rp_arena_make(&env)};
  rp_status status = rp_arena_guard(&c.arena, count_all, &c, &env);
  if (status == RP_OK) {
    qsort(c.tallies.at, (size_t)c.tallies.count, sizeof *c.tallies.at, by_frequency);
    for (int i = 0; i < c.tallies.count; i++)
      each(context, c.tallies.at[i]->opcode, c.tallies.at[i]->count);
  }
  rp_arena_free(&c.arena);
  return status;
}
