/* Rules of the ops that apply a scalar computation to elements: reductions, windows, map, sort. */
#include "codec/verify/rule.h"

/* The span of `size` items set `dilation` apart, or INT64_MAX if that overflows. */
static int64_t dilated(int64_t size, int64_t dilation) {
  int64_t span;
  if (size == 0) return 0;
  return __builtin_mul_overflow(size - 1, dilation, &span) || span == INT64_MAX ? INT64_MAX
                                                                                : span + 1;
}

rp_status rp_window_positions(const rp_rule *rule, const rp_window_dim *window,
                              const rp_shape *array, int64_t dimension, int64_t *positions) {
  RP_REQUIRE(rule,
             window->size > 0 && window->stride > 0 && window->window_dilation > 0 &&
                 window->base_dilation > 0,
             "the window's size, stride and dilations in dimension %" PRId64 " must be positive",
             dimension);
  int64_t base = dilated(array->dims[dimension], window->base_dilation);
  int64_t span = dilated(window->size, window->window_dilation);
  const int64_t distances[] = {base,
                               span,
                               window->low,
                               window->high,
                               window->stride,
                               window->base_dilation,
                               window->window_dilation};
  for (size_t i = 0; i < RP_COUNT(distances); i++)
    RP_TRY(rp_need_reach(rule, "the window", distances[i], array, dimension));
  int64_t padded = base + window->low + window->high;
  *positions = padded < span ? 0 : (padded - span) / window->stride + 1;
  return RP_OK;
}

/* The positions of the instruction's window over operand 0. */
static rp_status slide_window(const rp_rule *rule, rp_extents *extents) {
  const rp_shape *operand = rp_operand(rule, 0);
  rp_window window = rule->instr->attr.window;
  RP_TRY(rp_need_count(rule, "window dimensions", window.count, operand->count));
  *extents = rp_extents_of(operand);
  int64_t room = RP_MAX_REACH;
  for (int d = 0; d < window.count; d++) {
    RP_TRY(rp_window_positions(rule, &window.at[d], operand, d, &extents->at[d]));
    room /= window.at[d].size;
  }
  return room ? RP_OK
              : rp_fail(rule->env, RP_LIMIT, "the window is past the limit of 2^53 elements");
}

/* For an op whose operands are arrays and then a first value for each. */
static rp_status yield_reduced(const rp_rule *rule, const rp_extents *extents) {
  int count = rule->instr->operand_count / 2;
  RP_REQUIRE(rule, rule->instr->operand_count % 2 == 0,
             "it takes arrays, and an initial value for each");
  for (int i = 0; i < count; i++) {
    RP_TRY(rp_need_dims_of(rule, i, 0));
    RP_TRY(rp_need_scalar(rule, count + i));
  }
  const rp_type *types;
  RP_TRY(rp_need_reducer(rule, 0, 0, count, count, &types));
  rp_shape *results = RP_NEW(rule->arena, rp_shape, count);
  for (int i = 0; i < count; i++) results[i] = rp_extents_shape(rule, extents, types[i]);
  /* A reducer that returns a tuple of one makes the result a tuple of one. */
  if (rule->instr->callees[0]->root->shape.type == RP_TYPE_TUPLE &&
      rule->instr->shape.type == RP_TYPE_TUPLE)
    return rp_yield_tuple(rule, results, count);
  return rp_yield_results(rule, results, count);
}

rp_status rp_rule_reduce(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  uint64_t reduced = 0;
  RP_TRY(rp_need_dimensions(rule, "dimensions", rule->instr->dimensions, operand->count, &reduced));
  rp_extents extents = {0};
  for (int d = 0; d < operand->count; d++)
    if (!rp_has_bit(reduced, d)) rp_extents_take(&extents, operand, d);
  return yield_reduced(rule, &extents);
}

rp_status rp_rule_reduce_window(const rp_rule *rule) {
  rp_extents extents;
  RP_TRY(slide_window(rule, &extents));
  return yield_reduced(rule, &extents);
}

rp_status rp_rule_select_and_scatter(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  rp_extents extents;
  RP_TRY(slide_window(rule, &extents));
  rp_shape source = rp_extents_shape(rule, &extents, rp_operand(rule, 1)->type);
  RP_TRY(rp_need_shape(rule, 1, &source));
  RP_TRY(rp_need_scalar(rule, 2));
  RP_TRY(rp_need_type_of(rule, 1, 0));
  RP_TRY(rp_need_scalar_parameters(rule, 0, (rp_type[]){operand->type, operand->type}, 2));
  RP_TRY(rp_need_predicate(rule, 0));
  const rp_type *types;
  RP_TRY(rp_need_reducer(rule, 1, 1, 2, 1, &types));
  return rp_yield(rule, rp_retyped(operand, operand->type));
}

/* The operands have the same dimensions, and the callee takes `copies` elements of each. */
static rp_status check_elements_in_step(const rp_rule *rule, int copies) {
  int count = rule->instr->operand_count * copies;
  rp_type *types = RP_NEW(rule->arena, rp_type, count);
  for (int i = 0; i < count; i++) {
    RP_TRY(rp_need_dims_of(rule, i / copies, 0));
    types[i] = rp_operand(rule, i / copies)->type;
  }
  return rp_need_scalar_parameters(rule, 0, types, count);
}

rp_status rp_rule_map(const rp_rule *rule) {
  const rp_computation *callee = rule->instr->callees[0];
  const rp_shape *element = &callee->root->shape;
  rp_ints dimensions = rule->instr->dimensions;
  RP_TRY(check_elements_in_step(rule, 1));
  RP_REQUIRE(rule, rp_is_array(element) && element->count == 0,
             "\"%s\" returns %s, but must return a scalar", callee->name, RP_SPELL(element));
  for (int d = 0; d < dimensions.count; d++)
    RP_REQUIRE(rule, dimensions.at[d] == d && dimensions.count == rp_operand(rule, 0)->count,
               "dimensions must name every dimension, in order");
  return rp_yield(rule, rp_retyped(rp_operand(rule, 0), element->type));
}

rp_status rp_rule_sort(const rp_rule *rule) {
  int dimension;
  RP_TRY(rp_need_one_dimension(rule, rp_operand(rule, 0)->count, &dimension));
  RP_TRY(check_elements_in_step(rule, 2));
  RP_TRY(rp_need_predicate(rule, 0));
  return rp_yield_results(rule, rp_operand_shapes(rule), rule->instr->operand_count);
}

rp_status rp_rule_topk(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  int64_t k = rule->instr->attr.topk.k;
  int last = operand->count - 1;
  RP_TRY(rp_need_kind(rule, 0, RP_PREDS | RP_INTEGERS | RP_FLOATS));
  RP_REQUIRE(rule, last >= 0 && k >= 0 && k <= operand->dims[last],
             "k = %" PRId64 " is out of range for %s", k, RP_SPELL(operand));
  RP_REQUIRE(rule, operand->dims[last] - 1 <= INT32_MAX, "the indices into %s do not fit s32",
             RP_SPELL(operand));
  rp_extents extents = {0};
  for (int d = 0; d < last; d++) rp_extents_take(&extents, operand, d);
  rp_extents_add(&extents, k, false);
  rp_shape values = rp_extents_shape(rule, &extents, operand->type);
  return rp_yield_tuple(rule, (rp_shape[]){values, rp_retyped(&values, RP_TYPE_S32)}, 2);
}
