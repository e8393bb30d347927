#include "runtime/passes/patterns.h"

#include <string.h>

rp_instr *rp_splat_of(const rp_instr *instr) {
  while (instr->op == RP_OP_RESHAPE ||
         (instr->op == RP_OP_BROADCAST && instr->dimensions.count == 0))
    instr = instr->operands[0];
  return instr->shape.count == 0 && rp_is_array(&instr->shape) ? (rp_instr *)instr : NULL;
}

bool rp_constant_integer(const rp_instr *instr, int64_t index, int64_t *value) {
  if (rp_splat_of(instr)) {
    instr = rp_splat_of(instr);
    index = 0;
  }
  rp_type type = instr->shape.type;
  rp_type_kind kind = rp_type_kind_of(type);
  if (instr->op != RP_OP_CONSTANT || (kind != RP_KIND_SIGNED && kind != RP_KIND_UNSIGNED))
    return false;
  uint64_t bits = 0, sign = UINT64_C(1) << (rp_type_bits(type) - 1);
  memcpy(&bits, (const char *)instr->attr.data + index * rp_type_size(type), rp_type_size(type));
  *value =
      kind == RP_KIND_SIGNED ? (int64_t)((bits ^ sign) - sign) : (int64_t)RP_MIN(bits, INT64_MAX);
  return true;
}

const rp_instr *rp_combiner_of(const rp_computation *reducer) {
  if (reducer->instrs.count != 4 || reducer->parameters.count != 2 ||
      reducer->root->operand_count != 1)
    return NULL;
  const rp_instr *op = reducer->root->operands[0];
  rp_type type = op->shape.type;
  rp_type_kind kind = rp_type_kind_of(type);
  bool plain_type = kind == RP_KIND_FLOAT ? rp_type_bits(type) >= 16
                                          : kind != RP_KIND_COMPLEX && rp_type_bits(type) >= 8;
  if (op->operand_count != 2 || op->operands[0] == op->operands[1] || !plain_type) return NULL;
  switch (op->op) {
  case RP_OP_ADD:
  case RP_OP_AND:
  case RP_OP_MAXIMUM:
  case RP_OP_MINIMUM:
  case RP_OP_MULTIPLY:
  case RP_OP_OR:
  case RP_OP_XOR: return op;
  default: return NULL;
  }
}

uint64_t rp_identity_of(const rp_instr *combiner) {
  rp_op op = combiner->op;
  rp_type type = combiner->shape.type;
  rp_type_kind kind = rp_type_kind_of(type);
  uint64_t sign = UINT64_C(1) << (rp_type_bits(type) - 1),
           ones = kind == RP_KIND_PRED ? 1 : sign | (sign - 1);
  if (kind == RP_KIND_FLOAT) {
    int mantissa = type == RP_TYPE_F64   ? 52
                   : type == RP_TYPE_F32 ? 23
                   : type == RP_TYPE_F16 ? 10
                                         : 7;
    uint64_t infinity = (sign - 1) >> mantissa << mantissa, one = infinity >> 1 & infinity;
    return op == RP_OP_ADD        ? sign
           : op == RP_OP_MULTIPLY ? one
           : op == RP_OP_MINIMUM  ? infinity
                                  : sign | infinity;
  }
  if (op == RP_OP_MAXIMUM) return kind == RP_KIND_SIGNED ? sign : 0;
  if (op == RP_OP_MINIMUM) return kind == RP_KIND_SIGNED ? sign - 1 : ones;
  return op == RP_OP_AND ? ones : op == RP_OP_MULTIPLY;
}

/* A small constant in a loop's computation: its own, or one that the loop hands on unchanged. */
static bool known_in_loop(const rp_instr *instr, const rp_computation *body, rp_instr *const *state,
                          int64_t *value) {
  if (instr->op == RP_OP_PARAMETER && rp_is_invariant(body, (int)instr->attr.parameter_number))
    instr = state[instr->attr.parameter_number];
  return rp_constant_integer(instr, 0, value) && *value > -(1 << 30) && *value < 1 << 30;
}

int64_t rp_trip_count(const rp_computation *body, const rp_computation *condition,
                      rp_instr *const *state) {
  const rp_instr *test = condition->root->operands[0];
  if (test->op != RP_OP_COMPARE || test->attr.compare.direction != RP_LT ||
      test->operands[0]->op != RP_OP_PARAMETER)
    return -1;
  int64_t counter = test->operands[0]->attr.parameter_number, start, step, end;
  const rp_instr *next = body->root->operands[counter];
  bool counts = rp_type_bits(next->shape.type) >= 32 && next->op == RP_OP_ADD &&
                next->operands[0] == body->parameters.at[counter] &&
                known_in_loop(next->operands[1], body, state, &step) && step > 0 &&
                known_in_loop(test->operands[1], body, state, &end) &&
                rp_constant_integer(state[counter], 0, &start) && start > INT32_MIN;
  bool own_order = test->attr.compare.order == RP_ORDER_DEFAULT ||
                   (test->attr.compare.order == RP_ORDER_SIGNED) ==
                       (rp_type_kind_of(next->shape.type) == RP_KIND_SIGNED);
  return !counts || !own_order ? -1 : start < end ? (end - start + step - 1) / step : 0;
}
