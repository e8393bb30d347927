/* Checks of the signatures of called computations. */
#include "codec/verify/rule.h"

static rp_status check_parameter_count(const rp_rule *rule, const rp_computation *callee,
                                       int count) {
  RP_REQUIRE(rule, callee->parameters.count == count,
             "the number of parameters of \"%s\" is %d, but must be %d", callee->name,
             callee->parameters.count, count);
  return RP_OK;
}

static rp_status wrong_parameter(const rp_rule *rule, const rp_computation *callee, int number,
                                 const rp_shape *given) {
  return rp_fail(rule->env, RP_INVALID, "parameter %d of \"%s\" is %s, but is given %s", number,
                 callee->name, RP_SPELL(&callee->parameters.at[number]->shape), RP_SPELL(given));
}

rp_status rp_need_arguments(const rp_rule *rule, int callee, int first, int count) {
  const rp_computation *called = rule->instr->callees[callee];
  RP_TRY(check_parameter_count(rule, called, count));
  for (int i = 0; i < count; i++)
    if (!rp_shape_compatible(&called->parameters.at[i]->shape, rp_operand(rule, first + i)))
      return wrong_parameter(rule, called, i, rp_operand(rule, first + i));
  return RP_OK;
}

rp_status rp_need_scalar_parameters(const rp_rule *rule, int callee, const rp_type *types,
                                    int count) {
  const rp_computation *called = rule->instr->callees[callee];
  RP_TRY(check_parameter_count(rule, called, count));
  for (int i = 0; i < count; i++) {
    const rp_shape *parameter = &called->parameters.at[i]->shape;
    if (parameter->count != 0 || !rp_types_mix(parameter->type, types[i]))
      return wrong_parameter(rule, called, i, &(rp_shape){.type = types[i]});
  }
  return RP_OK;
}

rp_status rp_need_predicate(const rp_rule *rule, int callee) {
  const rp_computation *called = rule->instr->callees[callee];
  const rp_shape *result = &called->root->shape;
  RP_REQUIRE(rule, result->type == RP_TYPE_PRED && result->count == 0,
             "\"%s\" returns %s, but must return pred[]", called->name, RP_SPELL(result));
  return RP_OK;
}

rp_status rp_need_reducer(const rp_rule *rule, int callee, int inputs, int starts, int count,
                          const rp_type **results) {
  rp_type *types = RP_NEW(rule->arena, rp_type, 2 * count);
  for (int i = 0; i < count; i++) {
    RP_TRY(rp_need_type_of(rule, starts + i, inputs + i));
    types[i] = rp_operand(rule, starts + i)->type;
    types[count + i] = rp_operand(rule, inputs + i)->type;
  }
  RP_TRY(rp_need_scalar_parameters(rule, callee, types, 2 * count));

  const rp_computation *called = rule->instr->callees[callee];
  const rp_shape *result = &called->root->shape;
  bool tuple = result->type == RP_TYPE_TUPLE;
  RP_REQUIRE(rule, (tuple ? result->count : 1) == count,
             "\"%s\" returns %s, but must return a scalar for each of %d inputs", called->name,
             RP_SPELL(result), count);
  for (int i = 0; i < count; i++) {
    const rp_shape *accumulator = &called->parameters.at[i]->shape;
    RP_REQUIRE(rule, rp_shape_compatible(tuple ? &result->elements[i] : result, accumulator),
               "\"%s\" returns %s, but its parameter %d is %s", called->name, RP_SPELL(result), i,
               RP_SPELL(accumulator));
    types[i] = accumulator->type;
  }
  *results = types;
  return RP_OK;
}
