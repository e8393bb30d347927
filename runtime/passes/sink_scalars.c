#include "runtime/passes/passes.h"

void rp_sink_scalars(rp_arena *arena, rp_computation *computation) {
  for (int i = 0; i < computation->instrs.count; i++) {
    rp_instr *instr = computation->instrs.at[i];
    for (int k = 0; rp_op_is_elementwise(instr->op) && k < instr->operand_count; k++) {
      const rp_instr *operand = instr->operands[k];
      if (operand->op == RP_OP_BROADCAST && operand->dimensions.count == 0)
        instr->operands[k] = operand->operands[0];
    }
  }
  rp_remove_dead_code(arena, computation);
}
