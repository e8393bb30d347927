/* Unrolls short loops, such as the rounds of JAX's random numbers. */
#include "runtime/passes/passes.h"
#include "runtime/passes/patterns.h"

enum { MOST_TRIPS = 8, MOST_INSTRUCTIONS = 1000, LARGE_STATE = 1 << 10 };

/* Only a body that is elementwise on a large state gains: its steps become one pass over memory. */
static bool gains(const rp_computation *body) {
  bool large = false;
  for (int i = 0; i < body->instrs.count - 1; i++) {
    const rp_instr *instr = body->instrs.at[i];
    if (instr->callee_count || !rp_is_array(&instr->shape) || rp_has_effect(instr)) return false;
    if (rp_shape_elements(&instr->shape) < LARGE_STATE) continue;
    large = true;
    if (!rp_op_is_elementwise(instr->op) && instr->op != RP_OP_BROADCAST &&
        instr->op != RP_OP_PARAMETER && instr->op != RP_OP_BITCAST_CONVERT)
      return false;
  }
  return large;
}

static rp_instr *unroll(rp_graph *g, const rp_instr *instr, rp_instr **state, void *context) {
  (void)context;
  if (instr->op != RP_OP_WHILE || rp_has_effect(instr)) return NULL;
  const rp_computation *body = instr->callees[0];
  int64_t trips = rp_trip_count(body, instr->callees[1], state);
  if (trips < 0 || (trips > 0 && (trips > MOST_TRIPS ||
                                  trips * body->instrs.count > MOST_INSTRUCTIONS || !gains(body))))
    return NULL;
  for (int64_t trip = 0; trip < trips; trip++) state = rp_inline(g, body, state);
  return rp_make(g, RP_OP_TUPLE, instr->shape, state, instr->operand_count);
}

void rp_unroll_loops(rp_arena *arena, rp_computation *computation) {
  rp_rewrite(arena, computation, unroll, NULL);
}
