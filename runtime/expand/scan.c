/* A scan is a loop whose state is its results so far, its inputs, and a count of steps. */
#include "runtime/expand/expansions.h"

typedef struct {
  const rp_instr *instr;
  int along, inputs, outputs, results, state_count;
  int64_t length;
} scan;

static rp_ints with_one_step(rp_emitter *e, const scan *s, const rp_instr *array) {
  int64_t *dims =
      rp_arena_copy(rp_emit_arena(e), array->shape.dims, (size_t)array->shape.count, sizeof *dims);
  dims[s->along] = 1;
  return (rp_ints){dims, array->shape.count};
}

/* Emits a model with its start indices, which are zero but along the scan. */
static rp_instr *emit_at(rp_emitter *e, const scan *s, rp_instr model, rp_instr *position) {
  int first = model.operand_count, rank = model.operands[0]->shape.count;
  rp_instr **operands = RP_NEW(rp_emit_arena(e), rp_instr *, first + rank);
  rp_instr *zero = rp_emit_integer(e, RP_TYPE_S64, 0);
  for (int i = 0; i < first + rank; i++) operands[i] = i < first ? model.operands[i] : zero;
  operands[first + s->along] = position;
  model.operands = operands;
  model.operand_count += rank;
  return rp_emit(e, &model);
}

static rp_computation *make_body(rp_workshop *shop, const scan *s, const rp_shape *state_shape) {
  rp_emitter body = rp_emit_open(shop, "scan_body"), *e = &body;
  rp_computation *step = s->instr->callees[0];
  rp_instr *packed = rp_emit_parameter(e, state_shape);
  rp_instr **state = RP_NEW(rp_emit_arena(e), rp_instr *, s->state_count);
  for (int i = 0; i < s->state_count; i++) state[i] = rp_emit_element(e, packed, i);
  rp_instr **count = &state[s->state_count - 1], *position = *count;
  if (s->instr->attr.scan.reverse)
    position = RP_EMIT(e, SUBTRACT, rp_emit_integer(e, RP_TYPE_S64, s->length - 1), position);

  rp_instr **arguments = RP_NEW(rp_emit_arena(e), rp_instr *, step->parameters.count);
  for (int i = 0; i < s->inputs; i++) {
    rp_instr *input = state[s->results + i];
    rp_instr slice = {.op = RP_OP_DYNAMIC_SLICE,
                      RP_OPERANDS(input),
                      .attr.slice_sizes = with_one_step(e, s, input)};
    arguments[i] =
        rp_emit_reshape(e, emit_at(e, s, slice, position), rp_dims(&step->parameters.at[i]->shape));
  }
  for (int i = s->outputs; i < s->results; i++) arguments[s->inputs + i - s->outputs] = state[i];
  rp_instr *returned = rp_emit_call(e, step, arguments, step->parameters.count);

  for (int i = 0; i < s->results; i++) {
    rp_instr *result =
        returned->shape.type == RP_TYPE_TUPLE ? rp_emit_element(e, returned, i) : returned;
    if (i < s->outputs) {
      rp_instr *slice = rp_emit_reshape(e, result, with_one_step(e, s, state[i]));
      result =
          emit_at(e, s, (rp_instr){.op = RP_OP_DYNAMIC_UPDATE_SLICE, RP_OPERANDS(state[i], slice)},
                  position);
    }
    state[i] = result;
  }
  *count = RP_EMIT(e, ADD, *count, rp_emit_integer(e, RP_TYPE_S64, 1));
  return rp_emit_close(e, rp_emit_tuple(e, state, s->state_count));
}

static rp_computation *make_condition(rp_workshop *shop, const scan *s,
                                      const rp_shape *state_shape) {
  rp_emitter e = rp_emit_open(shop, "scan_condition");
  rp_instr *count = rp_emit_element(&e, rp_emit_parameter(&e, state_shape), s->state_count - 1);
  return rp_emit_close(
      &e, rp_emit_compare(&e, RP_LT, count, rp_emit_integer(&e, RP_TYPE_S64, s->length)));
}

rp_instr *rp_expand_scan(rp_emitter *e, const rp_instr *instr) {
  bool tuple = instr->shape.type == RP_TYPE_TUPLE;
  int carries = (int)instr->attr.scan.carry_count;
  scan s = {.instr = instr,
            .along = (int)instr->dimensions.at[0],
            .inputs = instr->operand_count - carries,
            .results = tuple ? instr->shape.count : 1};
  s.outputs = s.results - carries;
  s.state_count = s.results + s.inputs + 1;
  s.length = instr->operands[0]->shape.dims[s.along];

  rp_instr **state = RP_NEW(rp_emit_arena(e), rp_instr *, s.state_count);
  for (int i = 0; i < s.outputs; i++)
    state[i] = rp_emit_zeros(e, tuple ? &instr->shape.elements[i] : &instr->shape);
  for (int i = 0; i < carries; i++) state[s.outputs + i] = instr->operands[s.inputs + i];
  if (s.length > 0) {
    for (int i = 0; i < s.inputs; i++) state[s.results + i] = instr->operands[i];
    state[s.state_count - 1] = rp_emit_integer(e, RP_TYPE_S64, 0);
    rp_instr *first = rp_emit_tuple(e, state, s.state_count);
    rp_computation *callees[2] = {make_body(e->shop, &s, &first->shape)};
    callees[1] = make_condition(e->shop, &s, &first->shape);
    rp_instr *last = rp_emit(
        e,
        &(rp_instr){.op = RP_OP_WHILE, RP_OPERANDS(first), .callees = callees, .callee_count = 2});
    for (int i = 0; i < s.results; i++) state[i] = rp_emit_element(e, last, i);
  }
  return tuple ? rp_emit_tuple(e, state, s.results) : state[0];
}
