/* Rules of the ops that rearrange an array's elements, or set its dimensions. */
#include "codec/verify/rule.h"

rp_status rp_rule_iota(const rp_rule *rule) {
  int dimension;
  RP_TRY(rp_need_declared_array(rule, RP_NUMBERS));
  RP_TRY(rp_need_one_dimension(rule, rule->instr->shape.count, &dimension));
  return rp_yield(rule, rule->instr->shape);
}

rp_status rp_rule_broadcast(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  rp_ints dimensions = rule->instr->dimensions;
  RP_TRY(rp_need_declared_array(rule, RP_ELEMENTS));
  rp_shape result = rp_retyped(&rule->instr->shape, operand->type);
  RP_TRY(rp_need_count(rule, "dimensions", dimensions.count, operand->count));
  RP_TRY(rp_need_dimensions(rule, "dimensions", dimensions, result.count, &(uint64_t){0}));
  for (int d = 0; d < operand->count; d++) {
    RP_REQUIRE(rule, operand->dims[d] == result.dims[dimensions.at[d]],
               "dimension %d of %s and dimension %" PRId64 " of %s differ in size", d,
               RP_SPELL(operand), dimensions.at[d], RP_SPELL(&result));
    result.dynamic |= (uint64_t)rp_has_bit(operand->dynamic, d) << dimensions.at[d];
  }
  return rp_yield(rule, result);
}

rp_status rp_rule_reshape(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0), *result = &rule->instr->shape;
  RP_TRY(rp_need_declared_array(rule, RP_ELEMENTS));
  RP_REQUIRE(rule, rp_shape_elements(operand) == rp_shape_elements(result),
             "%s and %s differ in their number of elements", RP_SPELL(operand), RP_SPELL(result));
  return rp_yield(rule, rp_retyped(result, operand->type));
}

rp_status rp_rule_transpose(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  rp_ints order = rule->instr->dimensions;
  RP_TRY(rp_need_count(rule, "dimensions", order.count, operand->count));
  RP_TRY(rp_need_dimensions(rule, "dimensions", order, operand->count, &(uint64_t){0}));
  rp_extents extents = {0};
  for (int d = 0; d < order.count; d++) rp_extents_take(&extents, operand, order.at[d]);
  return rp_yield(rule, rp_extents_shape(rule, &extents, operand->type));
}

rp_status rp_rule_reverse(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  RP_TRY(rp_need_dimensions(rule, "dimensions", rule->instr->dimensions, operand->count,
                            &(uint64_t){0}));
  return rp_yield(rule, rp_retyped(operand, operand->type));
}

rp_status rp_rule_concatenate(const rp_rule *rule) {
  const rp_shape *first = rp_operand(rule, 0);
  int along;
  RP_TRY(rp_need_one_dimension(rule, first->count, &along));
  rp_extents extents = rp_extents_of(first);
  rp_type type = first->type;
  for (int i = 1; i < rule->instr->operand_count; i++) {
    const rp_shape *next = rp_operand(rule, i);
    RP_TRY(rp_need_type_of(rule, i, 0));
    bool agree = next->count == first->count;
    for (int d = 0; agree && d < first->count; d++)
      agree = d == along || next->dims[d] == first->dims[d];
    RP_REQUIRE(rule, agree, "operands 0 and %d differ outside dimension %d: %s and %s", i, along,
               RP_SPELL(first), RP_SPELL(next));
    RP_REQUIRE(rule,
               !__builtin_add_overflow(extents.at[along], next->dims[along], &extents.at[along]),
               "the size of dimension %d overflows", along);
    extents.dynamic |= next->dynamic;
    type = rp_wider_type(type, next->type);
  }
  return rp_yield(rule, rp_extents_shape(rule, &extents, type));
}

rp_status rp_rule_slice(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  RP_TRY(rp_need_count(rule, "slice dimensions", rule->instr->attr.slice.count, operand->count));
  rp_extents extents = {0};
  for (int d = 0; d < operand->count; d++) {
    rp_slice_dim slice = rule->instr->attr.slice.at[d];
    RP_REQUIRE(rule,
               0 <= slice.start && slice.start <= slice.limit && slice.limit <= operand->dims[d],
               "the slice [%" PRId64 ":%" PRId64 "] is out of range for dimension %d of %s",
               slice.start, slice.limit, d, RP_SPELL(operand));
    RP_REQUIRE(rule, slice.stride > 0, "the stride in dimension %d must be positive", d);
    RP_TRY(rp_need_reach(rule, "the stride", slice.stride, operand, d));
    int64_t size = (slice.limit - slice.start + slice.stride - 1) / slice.stride;
    rp_extents_add(&extents, size, size != 1 && rp_has_bit(operand->dynamic, d));
  }
  return rp_yield(rule, rp_extents_shape(rule, &extents, operand->type));
}

rp_status rp_rule_pad(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  const rp_pad_dim *pads = rule->instr->attr.pad.at;
  RP_TRY(rp_need_scalar(rule, 1));
  RP_TRY(rp_need_type_of(rule, 1, 0));
  RP_TRY(rp_need_count(rule, "padding dimensions", rule->instr->attr.pad.count, operand->count));
  rp_extents extents = rp_extents_of(operand);
  int64_t farthest[RP_MAX_RANK];
  for (int d = 0; d < operand->count; d++) {
    int64_t gaps;
    RP_REQUIRE(rule, pads[d].interior >= 0, "the interior padding of dimension %d is negative", d);
    if (__builtin_mul_overflow(RP_MAX(operand->dims[d] - 1, 0), pads[d].interior, &gaps))
      gaps = INT64_MAX;
    farthest[d] = RP_MAX(gaps, pads[d].interior);
    RP_TRY(rp_need_reach(rule, "the padding", farthest[d], operand, d));
    RP_TRY(rp_need_reach(rule, "the padding", pads[d].low, operand, d));
    RP_TRY(rp_need_reach(rule, "the padding", pads[d].high, operand, d));
    farthest[d] = RP_MAX(farthest[d], RP_MAX(imaxabs(pads[d].low), imaxabs(pads[d].high)));
    extents.at[d] += gaps + pads[d].low + pads[d].high;
    RP_REQUIRE(rule, extents.at[d] >= 0, "the padding gives dimension %d a negative size", d);
  }
  rp_type type = rp_wider_type(operand->type, rp_operand(rule, 1)->type);
  rp_shape result = rp_extents_shape(rule, &extents, type);
  for (int d = 0; d < result.count; d++)
    RP_TRY(rp_need_reach(rule, "the padding", farthest[d], &result, d));
  return rp_yield(rule, result);
}

/* The operands from `first` on: a scalar for each dimension, or in XLA's older form one vector. */
static rp_status check_starts(const rp_rule *rule, int first) {
  int count = rule->instr->operand_count - first, rank = rp_operand(rule, 0)->count;
  if (count == 1 && rp_operand(rule, first)->count == 1) {
    RP_REQUIRE(rule, rp_operand(rule, first)->dims[0] == rank,
               "the start indices are %s, but the operand's rank is %d",
               RP_SPELL(rp_operand(rule, first)), rank);
    return rp_need_kind(rule, first, RP_INTEGERS);
  }
  RP_TRY(rp_need_count(rule, "operands", rule->instr->operand_count, first + rank));
  for (int i = first; i < first + rank; i++) {
    RP_TRY(rp_need_scalar(rule, i));
    RP_TRY(rp_need_kind(rule, i, RP_INTEGERS));
    RP_TRY(rp_need_type_of(rule, i, first));
  }
  return RP_OK;
}

rp_status rp_rule_dynamic_slice(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  rp_ints sizes = rule->instr->attr.slice_sizes;
  RP_TRY(check_starts(rule, 1));
  RP_TRY(rp_need_count(rule, "slice sizes", sizes.count, operand->count));
  rp_extents extents = {0};
  for (int d = 0; d < sizes.count; d++) {
    RP_REQUIRE(rule, sizes.at[d] >= 0 && sizes.at[d] <= operand->dims[d],
               "the slice size %" PRId64 " is out of range for dimension %d of %s", sizes.at[d], d,
               RP_SPELL(operand));
    bool whole = sizes.at[d] == operand->dims[d];
    rp_extents_add(&extents, sizes.at[d], whole && rp_has_bit(operand->dynamic, d));
  }
  return rp_yield(rule, rp_extents_shape(rule, &extents, operand->type));
}

rp_status rp_rule_dynamic_update_slice(const rp_rule *rule) {
  RP_TRY(check_starts(rule, 2));
  const rp_shape *operand = rp_operand(rule, 0), *update = rp_operand(rule, 1);
  RP_TRY(rp_need_type_of(rule, 1, 0));
  bool fits = update->count == operand->count;
  for (int d = 0; fits && d < update->count; d++) fits = update->dims[d] <= operand->dims[d];
  RP_REQUIRE(rule, fits, "the update %s does not fit in %s", RP_SPELL(update), RP_SPELL(operand));
  return rp_yield(rule, rp_retyped(operand, operand->type));
}

static rp_status check_sized_dimension(const rp_rule *rule, int *dimension) {
  const rp_shape *operand = rp_operand(rule, 0);
  RP_TRY(rp_need_one_dimension(rule, operand->count, dimension));
  RP_REQUIRE(rule, operand->dims[*dimension] <= INT32_MAX,
             "the size of dimension %d of %s does not fit s32", *dimension, RP_SPELL(operand));
  return RP_OK;
}

rp_status rp_rule_get_dimension_size(const rp_rule *rule) {
  int dimension;
  RP_TRY(check_sized_dimension(rule, &dimension));
  return rp_yield(rule, rp_scalar_shape(RP_TYPE_S32));
}

rp_status rp_rule_set_dimension_size(const rp_rule *rule) {
  int dimension;
  RP_TRY(check_sized_dimension(rule, &dimension));
  RP_TRY(rp_need_shape(rule, 1, &(rp_shape){.type = RP_TYPE_S32}));
  rp_shape result = rp_retyped(rp_operand(rule, 0), rp_operand(rule, 0)->type);
  result.dynamic |= (uint64_t)1 << dimension;
  return rp_yield(rule, result);
}

rp_status rp_rule_dynamic_reshape(const rp_rule *rule) {
  RP_TRY(rp_rule_reshape(rule));
  RP_TRY(rp_need_count(rule, "sizes", rule->instr->operand_count - 1, rule->out->count));
  for (int i = 1; i < rule->instr->operand_count; i++)
    RP_TRY(rp_need_shape(rule, i, &(rp_shape){.type = RP_TYPE_S32}));
  return RP_OK;
}
