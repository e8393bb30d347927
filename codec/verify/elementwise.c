/* Rules of the elementwise ops, and of the reinterpretations of bits. */
#include "codec/value/element.h"
#include "codec/verify/rule.h"

/* The kinds of type that an op's data may have. */
static int operand_kinds(rp_op op) {
  switch (op) {
  case RP_OP_ADD:
  case RP_OP_CLAMP:
  case RP_OP_COMPARE:
  case RP_OP_CONVERT:
  case RP_OP_MAXIMUM:
  case RP_OP_MINIMUM:
  case RP_OP_MULTIPLY:
  case RP_OP_SELECT: return RP_ELEMENTS;
  case RP_OP_DIVIDE:
  case RP_OP_NEGATE:
  case RP_OP_POWER:
  case RP_OP_SUBTRACT: return RP_NUMBERS;
  case RP_OP_REMAINDER: return RP_INTEGERS | RP_FLOATS;
  case RP_OP_ABS:
  case RP_OP_SIGN: return RP_SIGNED | RP_INEXACT;
  case RP_OP_AND:
  case RP_OP_NOT:
  case RP_OP_OR:
  case RP_OP_XOR: return RP_PREDS | RP_INTEGERS;
  case RP_OP_COUNT_LEADING_ZEROS:
  case RP_OP_MULHI:
  case RP_OP_POPCNT:
  case RP_OP_SHIFT_LEFT:
  case RP_OP_SHIFT_RIGHT_ARITHMETIC:
  case RP_OP_SHIFT_RIGHT_LOGICAL: return RP_INTEGERS;
  case RP_OP_ACOS:
  case RP_OP_ACOSH:
  case RP_OP_ASIN:
  case RP_OP_ASINH:
  case RP_OP_ATAN2:
  case RP_OP_ATANH:
  case RP_OP_COSH:
  case RP_OP_COSINE:
  case RP_OP_EXPONENTIAL:
  case RP_OP_EXPONENTIAL_MINUS_ONE:
  case RP_OP_IMAG:
  case RP_OP_LOG:
  case RP_OP_LOG_PLUS_ONE:
  case RP_OP_LOGISTIC:
  case RP_OP_REAL:
  case RP_OP_RSQRT:
  case RP_OP_SINE:
  case RP_OP_SINH:
  case RP_OP_SQRT:
  case RP_OP_TAN:
  case RP_OP_TANH: return RP_INEXACT;
  default: return RP_FLOATS;
  }
}

static rp_status check_comparison(const rp_rule *rule, rp_type type) {
  static const int kinds[] = {[RP_ORDER_DEFAULT] = RP_ELEMENTS,
                              [RP_ORDER_FLOAT] = RP_INEXACT,
                              [RP_ORDER_TOTAL] = RP_FLOATS,
                              [RP_ORDER_SIGNED] = RP_SIGNED,
                              [RP_ORDER_UNSIGNED] = RP_PREDS | RP_UNSIGNED};
  unsigned order = rule->instr->attr.compare.order;
  RP_REQUIRE(rule, (unsigned)rule->instr->attr.compare.direction <= RP_LT,
             "the direction is not valid");
  RP_REQUIRE(rule, order < RP_COUNT(kinds) && rp_type_in(type, kinds[order]),
             "the comparison type does not suit %s operands", rp_type_name(type));
  return RP_OK;
}

/* Turns the operands' common type into the result's. */
static rp_status result_type(const rp_rule *rule, rp_type *type) {
  const rp_instr *instr = rule->instr;
  switch (instr->op) {
  case RP_OP_ABS:
  case RP_OP_IMAG:
  case RP_OP_REAL: *type = rp_type_part(*type); break;
  case RP_OP_CLAMP: *type = rp_operand(rule, 1)->type; break;
  case RP_OP_COMPARE:
    RP_TRY(check_comparison(rule, *type));
    *type = RP_TYPE_PRED;
    break;
  case RP_OP_IS_FINITE: *type = RP_TYPE_PRED; break;
  case RP_OP_COMPLEX:
    RP_REQUIRE(rule, *type == RP_TYPE_F32 || *type == RP_TYPE_F64, "no complex type has %s parts",
               rp_type_name(*type));
    RP_TRY(rp_need_shape(rule, 1, rp_operand(rule, 0)));
    *type = *type == RP_TYPE_F32 ? RP_TYPE_C64 : RP_TYPE_C128;
    break;
  case RP_OP_STOCHASTIC_CONVERT:
    RP_TRY(rp_need_kind(rule, 1, RP_UNSIGNED));
    RP_REQUIRE(rule, rp_type_bits(rp_operand(rule, 1)->type) == rp_type_bits(*type),
               "the random bits must be as wide as %s", rp_type_name(*type));
    /* fallthrough */
  case RP_OP_CONVERT:
    RP_TRY(rp_need_declared_type(rule, RP_ELEMENTS));
    *type = instr->shape.type;
    break;
  case RP_OP_REDUCE_PRECISION:
    RP_REQUIRE(rule, instr->attr.reduce_precision.exponent_bits >= 1,
               "exponent_bits must be at least 1");
    RP_REQUIRE(rule, instr->attr.reduce_precision.mantissa_bits >= 0,
               "mantissa_bits must not be negative");
    break;
  default: break;
  }
  return RP_OK;
}

rp_status rp_rule_elementwise(const rp_rule *rule) {
  rp_op op = rule->instr->op;
  /* A select's predicate and a clamp's limits may be scalars; operand 1 has the full shape. */
  int lead = op == RP_OP_SELECT || op == RP_OP_CLAMP;
  rp_shape result = rp_retyped(rp_operand(rule, lead), rp_operand(rule, lead)->type);
  RP_TRY(rp_need_kind(rule, lead, operand_kinds(op)));
  for (int i = 0; i < rule->instr->operand_count; i++) {
    const rp_shape *operand = rp_operand(rule, i);
    bool predicate = op == RP_OP_SELECT && i == 0;
    if (i == lead) continue;
    if (operand->count || !(predicate || op == RP_OP_CLAMP)) RP_TRY(rp_need_dims_of(rule, i, lead));
    result.dynamic |= operand->dynamic;
    if (predicate) {
      RP_TRY(rp_need_kind(rule, i, RP_PREDS));
    } else if (op != RP_OP_STOCHASTIC_CONVERT) {
      RP_TRY(rp_need_type_of(rule, i, lead));
      result.type = rp_wider_type(result.type, operand->type);
    }
  }
  RP_TRY(result_type(rule, &result.type));
  return rp_yield(rule, result);
}

rp_status rp_rule_bitcast(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0), *result = &rule->instr->shape;
  RP_TRY(rp_need_declared_array(rule, RP_ELEMENTS));
  RP_REQUIRE(rule, rp_shape_bytes(operand) == rp_shape_bytes(result),
             "%s and %s differ in their size in bytes", RP_SPELL(operand), RP_SPELL(result));
  /* Such an element takes a byte here, and may be packed in XLA, so the bytes do not correspond. */
  int from = rp_type_bits(operand->type), to = rp_type_bits(result->type);
  RP_REQUIRE(rule, from == to || RP_MIN(from, to) >= 8, "the bytes of %s cannot be read as %s",
             RP_SPELL(operand), RP_SPELL(result));
  return rp_yield(rule, *result);
}

rp_status rp_rule_bitcast_convert(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  RP_TRY(rp_need_declared_type(rule, RP_ELEMENTS));
  rp_type type = rule->instr->shape.type;
  int from = rp_type_bits(operand->type), to = rp_type_bits(type);
  RP_REQUIRE(rule,
             rp_type_in(operand->type, RP_COMPLEXES) == rp_type_in(type, RP_COMPLEXES) &&
                 RP_MAX(from, to) % RP_MIN(from, to) == 0,
             "the bits of %s cannot be read as %s", rp_type_name(operand->type),
             rp_type_name(type));
  rp_extents extents = {0};
  for (int d = 0; d < operand->count - (from < to); d++) rp_extents_take(&extents, operand, d);
  if (from > to) rp_extents_add(&extents, from / to, false);
  RP_REQUIRE(rule, from >= to || (operand->count && operand->dims[operand->count - 1] == to / from),
             "to make %s, the last dimension of %s must be %d", rp_type_name(type),
             RP_SPELL(operand), to / from);
  return rp_yield(rule, rp_extents_shape(rule, &extents, type));
}
