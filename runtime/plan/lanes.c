#include "runtime/plan/lanes.h"

#include <string.h>

enum { MOST_OPERANDS = 3 };

/* One for each instruction. A computed value has its lanes at `offset` in the scratch. */
typedef struct {
  const void *params;
  unsigned scalars;
  uint64_t offset;
} lane_op;

struct rp_lane_program {
  const rp_computation *computation;
  lane_op *ops;
};

static bool is_computed(const rp_instr *instr) {
  return rp_op_is_elementwise(instr->op) || instr->op == RP_OP_BITCAST_CONVERT;
}

rp_status rp_lanes_make(const rp_computation *computation, const rp_selector *selector,
                        const rp_lane_program **out, uint64_t *scratch) {
  *out = NULL;
  *scratch = 0;
  int count = computation->instrs.count - 1;
  for (int i = 0; i < count; i++) {
    const rp_instr *instr = computation->instrs.at[i];
    bool given = instr->op == RP_OP_PARAMETER || instr->op == RP_OP_CONSTANT;
    if (instr->shape.count != 0 || !(given || is_computed(instr))) return RP_OK;
  }
  rp_lane_program *program = RP_NEW(selector->arena, rp_lane_program, 1);
  *program = (rp_lane_program){computation, RP_NEW(selector->arena, lane_op, count)};
  for (int i = 0; i < count; i++) {
    const rp_instr *instr = computation->instrs.at[i];
    lane_op *op = &program->ops[i];
    op->offset = *scratch;
    if (instr->op != RP_OP_CONSTANT) *scratch += RP_LANES * rp_type_size(instr->shape.type);
    if (!is_computed(instr)) continue;
    rp_kernel kernel;
    RP_TRY(rp_select_kernel(instr, selector, &kernel));
    op->params = kernel.params;
    for (int k = 0; k < instr->operand_count; k++)
      op->scalars |= (unsigned)(instr->operands[k]->op == RP_OP_CONSTANT) << k;
  }
  *out = program;
  return RP_OK;
}

void rp_lanes_apply(const rp_lane_program *program, char *scratch, int64_t count,
                    const void *const *in, void *const *out) {
  const rp_computation *computation = program->computation;
  const rp_instr *root = computation->root;
  for (int i = 0; i < root->index; i++) {
    const rp_instr *instr = computation->instrs.at[i];
    const lane_op *op = &program->ops[i];
    if (!op->params) continue;
    void *buffers[MOST_OPERANDS + 1];
    for (int k = 0; k < instr->operand_count; k++) {
      const rp_instr *operand = instr->operands[k];
      buffers[k] = operand->op == RP_OP_PARAMETER  ? (void *)in[operand->attr.parameter_number]
                   : operand->op == RP_OP_CONSTANT ? (void *)operand->attr.data
                                                   : scratch + program->ops[operand->index].offset;
    }
    buffers[instr->operand_count] = scratch + op->offset;
    rp_elementwise_lanes(op->params, count, op->scalars, buffers);
  }

  /* An output may be an input's array, so every input that is a result is set aside first. */
  for (int r = 0; r < root->operand_count; r++) {
    const rp_instr *result = root->operands[r];
    if (result->op == RP_OP_PARAMETER)
      memcpy(scratch + program->ops[result->index].offset, in[result->attr.parameter_number],
             count * rp_type_size(result->shape.type));
  }
  for (int r = 0; r < root->operand_count; r++) {
    const rp_instr *result = root->operands[r];
    size_t size = rp_type_size(result->shape.type);
    if (result->op != RP_OP_CONSTANT)
      memcpy(out[r], scratch + program->ops[result->index].offset, count * size);
    else
      for (int64_t lane = 0; lane < count; lane++)
        memcpy((char *)out[r] + lane * size, result->attr.data, size);
  }
}
