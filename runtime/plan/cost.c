#include "runtime/plan/cost.h"

#include "runtime/passes/fusion.h"
#include "runtime/passes/patterns.h"

enum { STEP_NANOSECONDS = 30, BYTES_PER_NANOSECOND = 20, MOST_VISITS = 1 << 16 };

static double elements_of(const rp_shape *shape) { return (double)rp_shape_elements(shape); }

static double count_operations(const rp_instr *instr) {
  double results = rp_result_count(instr) ? elements_of(rp_result_shape(instr, 0)) : 0;
  const rp_shape *first = instr->operand_count ? &instr->operands[0]->shape : NULL;
  switch (instr->op) {
  case RP_OP_FUSION: return (double)((const rp_fusion *)instr->attr.data)->operations;
  case RP_OP_REDUCE: return elements_of(first);
  case RP_OP_SCATTER: return elements_of(&instr->operands[instr->operand_count - 1]->shape);
  case RP_OP_DOT:
    for (int d = 0; d < instr->attr.dot.lhs_contracting.count; d++)
      results *= (double)first->dims[instr->attr.dot.lhs_contracting.at[d]];
    return 2 * results;
  case RP_OP_CONVOLUTION: {
    const rp_shape *kernel = &instr->operands[1]->shape;
    return 2 * results * elements_of(kernel) /
           (double)RP_MAX(kernel->dims[instr->attr.convolution.kernel_output], 1);
  }
  case RP_OP_REDUCE_WINDOW:
    for (int d = 0; d < instr->attr.window.count; d++)
      results *= (double)instr->attr.window.at[d].size;
    return results;
  default: return rp_op_is_elementwise(instr->op) ? results : 0;
  }
}

uint64_t rp_operations(const rp_instr *instr) {
  double count = count_operations(instr);
  return count < (double)RP_SIZE_CEILING ? (uint64_t)count : RP_SIZE_CEILING;
}

uint64_t rp_step_bytes(const rp_step *step) {
  uint64_t bytes = 0;
  for (int i = 0; i < step->buffer_count; i++)
    bytes = RP_MIN(bytes + step->buffers[i]->bytes, RP_SIZE_CEILING);
  return bytes;
}

static double fusable_time(const rp_plan *plan, int *visits) {
  double time = 0;
  for (int i = 0; i < plan->steps.count && ++*visits < MOST_VISITS; i++) {
    const rp_step *step = plan->steps.at[i];
    const rp_instr *instr = step->instr;
    time += STEP_NANOSECONDS;
    if (step->kind == RP_STEP_KERNEL && (rp_op_is_elementwise(instr->op) ||
                                         instr->op == RP_OP_BROADCAST || instr->op == RP_OP_REDUCE))
      time += (double)rp_step_bytes(step) / BYTES_PER_NANOSECOND;
    if (!step->plans) continue;
    int64_t trips = step->kind == RP_STEP_WHILE
                        ? rp_trip_count(instr->callees[0], instr->callees[1], instr->operands)
                        : 1;
    time += (double)RP_MAX(trips, 1) * fusable_time(step->plans[0], visits);
  }
  return time;
}

double rp_fusable_nanoseconds(const rp_plan *plan) { return fusable_time(plan, &(int){0}); }
