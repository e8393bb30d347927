#include "codec/verify/rule.h"

#include "codec/value/element.h"

bool rp_types_mix(rp_type a, rp_type b) {
  return a == b || (rp_type_in(a, RP_FLOATS) && rp_type_in(b, RP_FLOATS));
}

/* Orders types as XLA does: by kind, then exponent, then width, and signed above unsigned. */
static int type_rank(rp_type type) {
  const rp_minifloat *small = rp_type_minifloat(type);
  int exponent_bits = small ? small->exponent_bits : rp_type_in(type, RP_INEXACT) ? 16 : 0;
  int kind = rp_type_in(type, RP_COMPLEXES) ? 2 : rp_type_in(type, RP_NUMBERS);
  return kind << 16 | exponent_bits << 10 | rp_type_bits(type) << 1 | rp_type_in(type, RP_SIGNED);
}

rp_type rp_wider_type(rp_type a, rp_type b) { return type_rank(b) > type_rank(a) ? b : a; }

void rp_extents_add(rp_extents *extents, int64_t size, bool dynamic) {
  if (extents->count < RP_MAX_RANK) {
    extents->at[extents->count] = size;
    extents->dynamic |= (uint64_t)dynamic << extents->count;
  }
  extents->count++;
}

void rp_extents_take(rp_extents *extents, const rp_shape *array, int64_t dimension) {
  rp_extents_add(extents, array->dims[dimension], rp_has_bit(array->dynamic, dimension));
}

rp_extents rp_extents_of(const rp_shape *array) {
  rp_extents extents = {0};
  for (int d = 0; d < array->count; d++) rp_extents_take(&extents, array, d);
  return extents;
}

rp_shape rp_extents_shape(const rp_rule *rule, const rp_extents *extents, rp_type type) {
  size_t held = (size_t)RP_MIN(extents->count, RP_MAX_RANK);
  return (rp_shape){.type = type,
                    .count = extents->count,
                    .dims = rp_arena_copy(rule->arena, extents->at, held, sizeof(int64_t)),
                    .dynamic = extents->dynamic};
}

rp_status rp_yield(const rp_rule *rule, rp_shape shape) {
  *rule->out = shape;
  return RP_OK;
}

rp_status rp_yield_tuple(const rp_rule *rule, const rp_shape *elements, int count) {
  const rp_shape *kept = rp_arena_copy(rule->arena, elements, (size_t)count, sizeof *elements);
  return rp_yield(rule, (rp_shape){.type = RP_TYPE_TUPLE, .count = count, .elements = kept});
}

rp_status rp_yield_results(const rp_rule *rule, const rp_shape *results, int count) {
  return count == 1 ? rp_yield(rule, results[0]) : rp_yield_tuple(rule, results, count);
}

rp_shape *rp_operand_shapes(const rp_rule *rule) {
  rp_shape *shapes = RP_NEW(rule->arena, rp_shape, rule->instr->operand_count);
  for (int i = 0; i < rule->instr->operand_count; i++) shapes[i] = *rp_operand(rule, i);
  return shapes;
}

static const char *kinds_name(int kinds) {
  switch (kinds) {
  case RP_PREDS: return "pred";
  case RP_UNSIGNED: return "an unsigned integer type";
  case RP_INTEGERS: return "an integer type";
  case RP_PREDS | RP_INTEGERS: return "pred or an integer type";
  case RP_FLOATS: return "a float type";
  case RP_COMPLEXES: return "a complex type";
  case RP_INEXACT: return "a float or complex type";
  case RP_INTEGERS | RP_FLOATS: return "an integer or float type";
  case RP_PREDS | RP_INTEGERS | RP_FLOATS: return "a real type";
  case RP_SIGNED | RP_INEXACT: return "a signed type";
  case RP_NUMBERS: return "a numeric type";
  default: return "an element type";
  }
}

rp_status rp_need_kind(const rp_rule *rule, int index, int kinds) {
  RP_REQUIRE(rule, rp_type_in(rp_operand(rule, index)->type, kinds),
             "operand %d is %s, but must have %s", index, RP_SPELL(rp_operand(rule, index)),
             kinds_name(kinds));
  return RP_OK;
}

rp_status rp_need_scalar(const rp_rule *rule, int index) {
  const rp_shape *shape = rp_operand(rule, index);
  RP_REQUIRE(rule, rp_is_array(shape) && shape->count == 0,
             "operand %d is %s, but must be a scalar", index, RP_SPELL(shape));
  return RP_OK;
}

rp_status rp_need_shape(const rp_rule *rule, int index, const rp_shape *shape) {
  RP_REQUIRE(rule, rp_shape_compatible(rp_operand(rule, index), shape),
             "operand %d is %s, but must be %s", index, RP_SPELL(rp_operand(rule, index)),
             RP_SPELL(shape));
  return RP_OK;
}

rp_status rp_need_dims_of(const rp_rule *rule, int index, int other) {
  const rp_shape *a = rp_operand(rule, other), *b = rp_operand(rule, index);
  RP_REQUIRE(rule, rp_ints_equal(rp_dims(a), rp_dims(b)),
             "operands %d and %d have different dimensions: %s and %s", other, index, RP_SPELL(a),
             RP_SPELL(b));
  return RP_OK;
}

rp_status rp_need_type_of(const rp_rule *rule, int index, int other) {
  const rp_shape *a = rp_operand(rule, other), *b = rp_operand(rule, index);
  RP_REQUIRE(rule, rp_types_mix(a->type, b->type),
             "operands %d and %d have different types: %s and %s", other, index, RP_SPELL(a),
             RP_SPELL(b));
  return RP_OK;
}

rp_status rp_need_declared_type(const rp_rule *rule, int kinds) {
  rp_type type = rule->instr->shape.type;
  RP_REQUIRE(rule, rp_type_in(type, kinds), "the result's type is %s, but must be %s",
             rp_type_name(type), kinds_name(kinds));
  return RP_OK;
}

rp_status rp_need_declared_array(const rp_rule *rule, int kinds) {
  RP_TRY(rp_need_declared_type(rule, kinds));
  return rp_shape_check(&rule->instr->shape, rule->env->error);
}

rp_status rp_need_count(const rp_rule *rule, const char *what, int count, int wanted) {
  RP_REQUIRE(rule, count == wanted, "the number of %s is %d, but must be %d", what, count, wanted);
  return RP_OK;
}

rp_status rp_need_dimensions(const rp_rule *rule, const char *what, rp_ints dimensions, int rank,
                             uint64_t *seen) {
  for (int i = 0; i < dimensions.count; i++) {
    int64_t dimension = dimensions.at[i];
    RP_REQUIRE(rule, dimension >= 0 && dimension < RP_MIN(rank, RP_MAX_RANK),
               "%s: dimension %" PRId64 " is out of range for rank %d", what, dimension, rank);
    RP_REQUIRE(rule, !rp_has_bit(*seen, dimension), "%s: dimension %" PRId64 " is used twice", what,
               dimension);
    *seen |= (uint64_t)1 << dimension;
  }
  return RP_OK;
}

rp_status rp_need_one_dimension(const rp_rule *rule, int rank, int *dimension) {
  rp_ints dimensions = rule->instr->dimensions;
  RP_TRY(rp_need_count(rule, "dimensions", dimensions.count, 1));
  RP_TRY(rp_need_dimensions(rule, "dimensions", dimensions, rank, &(uint64_t){0}));
  *dimension = (int)dimensions.at[0];
  return RP_OK;
}

rp_status rp_need_reach(const rp_rule *rule, const char *what, int64_t steps, const rp_shape *array,
                        int64_t dimension) {
  int64_t most = RP_MAX_REACH;
  for (int d = 0; d < array->count; d++)
    if (d != dimension) most /= RP_MAX(array->dims[d], 1);
  most = RP_MAX(most, 1);
  if (steps >= -most && steps <= most) return RP_OK;
  return rp_fail(rule->env, RP_LIMIT,
                 "%s in dimension %" PRId64 " reaches past the limit of 2^53 elements", what,
                 dimension);
}
