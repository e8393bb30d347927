/* How passes are run, and dead code. */
#include "runtime/passes/passes.h"

static void walk(rp_flat *flat, rp_computation *computation, rp_pass *pass) {
  rp_flat_computation *marked = (rp_flat_computation *)computation;
  if (marked->mark == flat->walks) return;
  marked->mark = flat->walks;
  for (int i = 0; i < computation->instrs.count; i++) {
    const rp_instr *instr = computation->instrs.at[i];
    for (int k = 0; k < instr->callee_count; k++) walk(flat, instr->callees[k], pass);
  }
  pass(flat->arena, computation);
}

void rp_run_pass(rp_flat *flat, rp_pass *pass) {
  flat->walks++;
  walk(flat, flat->entry, pass);
}

bool rp_may_copy(const rp_computation *computation) {
  enum { MOST_COPIES = 16 };
  if (++((rp_flat_computation *)computation)->copies > MOST_COPIES) return false;
  for (int i = 0; i < computation->instrs.count; i++)
    if (rp_is_control_flow(computation->instrs.at[i])) return false;
  return true;
}

void rp_remove_dead_code(rp_arena *arena, rp_computation *computation) {
  bool *live = RP_NEW(arena, bool, computation->instrs.count);
  for (int i = computation->instrs.count - 1; i >= 0; i--) {
    const rp_instr *instr = computation->instrs.at[i];
    live[i] |= instr == computation->root || instr->op == RP_OP_PARAMETER || rp_has_effect(instr);
    for (int k = 0; live[i] && k < instr->operand_count; k++)
      live[instr->operands[k]->index] = true;
  }
  int kept = 0;
  for (int i = 0; i < computation->instrs.count; i++) {
    if (!live[i]) continue;
    computation->instrs.at[kept] = computation->instrs.at[i];
    computation->instrs.at[kept]->index = kept;
    kept++;
  }
  computation->instrs.count = kept;
}

void rp_rewrite(rp_arena *arena, rp_computation *computation, rp_rule_fn *rule, void *context) {
  rp_graph g = rp_graph_new(arena, computation->name);
  rp_instr **replaced = RP_NEW(arena, rp_instr *, computation->instrs.count);
  for (int i = 0; i < computation->parameters.count; i++) {
    g.origin = computation->parameters.at[i];
    replaced[g.origin->index] = rp_make_parameter(&g, g.origin->shape);
  }
  for (int i = 0; i < computation->instrs.count; i++) {
    const rp_instr *instr = g.origin = computation->instrs.at[i];
    if (instr->op == RP_OP_PARAMETER) continue;
    rp_instr **operands = RP_NEW(arena, rp_instr *, instr->operand_count);
    for (int k = 0; k < instr->operand_count; k++)
      operands[k] = replaced[instr->operands[k]->index];
    if (instr == computation->root) {
      rp_graph_finish(&g, operands, instr->operand_count);
    } else if (instr->op == RP_OP_GET_TUPLE_ELEMENT) {
      replaced[i] = rp_make_result(&g, operands[0], (int)instr->attr.tuple_index);
    } else {
      replaced[i] = rule(&g, instr, operands, context);
      if (!replaced[i]) replaced[i] = rp_make_like(&g, instr, operands);
    }
  }
  *computation = *g.computation;
  rp_remove_dead_code(arena, computation);
}
