/* The builder's sources, elementwise ops and movement. */
#include "codec/builder/builder.h"

static rp_instr *emit_parameter(rp_emitter *e, const rp_draft *draft) {
  rp_instr *parameter = rp_emit_parameter(e, &draft->model.shape);
  if (draft->model.name) parameter->name = draft->model.name;
  return parameter;
}

rp_node *rp_build_parameter(rp_builder *b, const rp_shape *shape, const char *name) {
  rp_draft draft = RP_DRAFT(b, PARAMETER);
  rp_draft_shape(&draft, shape);
  draft.model.name = rp_draft_string(&draft, name && *name ? name : NULL);
  draft.emit = emit_parameter;
  return rp_draft_commit(&draft);
}

static rp_instr *emit_constant(rp_emitter *e, const rp_draft *draft) {
  return rp_emit_literal(e, rp_literal_retain(draft->data));
}

rp_node *rp_build_constant(rp_builder *b, const rp_literal *literal) {
  rp_draft draft = RP_DRAFT(b, CONSTANT);
  rp_draft_require(&draft, literal, "the literal is NULL");
  draft.emit = emit_constant;
  draft.data = literal;
  return rp_draft_commit(&draft);
}

static rp_instr *emit_array(rp_emitter *e, const rp_draft *draft) {
  return rp_emit_array(e, draft->model.shape.type, rp_dims(&draft->model.shape), draft->data);
}

rp_node *rp_build_array(rp_builder *b, rp_type type, rp_int_list dims, const void *data) {
  rp_draft draft = RP_DRAFT(b, CONSTANT);
  rp_draft_array_shape(&draft, type, dims);
  rp_draft_require(&draft, data || !rp_shape_elements(&draft.model.shape), "the data is NULL");
  draft.emit = emit_array;
  draft.data = data ? data : "";
  return rp_draft_commit(&draft);
}

static rp_instr *emit_scalar(rp_emitter *e, const rp_draft *draft) {
  return rp_emit_real(e, draft->model.shape.type, *(const double *)draft->data);
}

rp_node *rp_build_scalar(rp_builder *b, rp_type type, double value) {
  rp_draft draft = RP_DRAFT(b, CONSTANT);
  rp_draft_array_shape(&draft, type, RP_NO_INTS);
  draft.emit = emit_scalar;
  draft.data = &value;
  return rp_draft_commit(&draft);
}

rp_node *rp_build_iota(rp_builder *b, rp_type type, rp_int_list dims, int64_t dimension) {
  rp_draft draft = RP_DRAFT(b, IOTA);
  rp_draft_array_shape(&draft, type, dims);
  draft.model.dimensions = rp_draft_int(&draft, dimension);
  return rp_draft_commit(&draft);
}

/* Declares an array of operand 0's type. */
static void declare_dims(rp_draft *draft, rp_int_list dims) {
  if (rp_draft_ok(draft)) rp_draft_array_shape(draft, draft->model.operands[0]->shape.type, dims);
}

rp_node *rp_build_rng(rp_builder *b, const char *distribution, rp_node *first, rp_node *second,
                      rp_int_list dims) {
  rp_draft draft = RP_DRAFT(b, RNG);
  draft.model.attr.distribution =
      RP_RNG_UNIFORM + rp_draft_choice(&draft, distribution, "rng_uniform, rng_normal");
  rp_draft_operands(&draft, RP_NODES(first, second));
  declare_dims(&draft, dims);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_rng_bits(rp_builder *b, const char *algorithm, rp_node *state, rp_type type,
                           rp_int_list dims) {
  rp_draft draft = RP_DRAFT(b, RNG_BIT_GENERATOR);
  draft.model.attr.rng_algorithm =
      rp_draft_choice(&draft, algorithm, "rng_default, rng_three_fry, rng_philox");
  rp_draft_operand(&draft, state);
  rp_draft_array_shape(&draft, type, dims);
  if (!rp_draft_ok(&draft)) return NULL;
  rp_shape results[] = {*rp_node_shape(state), draft.model.shape};
  draft.model.shape = (rp_shape){.type = RP_TYPE_TUPLE, .count = 2, .elements = results};
  return rp_draft_commit(&draft);
}

/* Whether zeroed attributes would stand for a choice that the caller never made. */
static bool has_own_function(rp_op op) {
  switch (op) {
  case RP_OP_BATCH_NORM_GRAD:
  case RP_OP_BATCH_NORM_INFERENCE:
  case RP_OP_BATCH_NORM_TRAINING:
  case RP_OP_CHOLESKY:
  case RP_OP_COMPARE:
  case RP_OP_DOT:
  case RP_OP_FFT:
  case RP_OP_GET_TUPLE_ELEMENT:
  case RP_OP_PARAMETER:
  case RP_OP_SCALED_DOT:
  case RP_OP_TOPK: return true;
  default: return false;
  }
}

static rp_draft start_plain(rp_builder *b, const char *function, const char *opcode,
                            rp_node_list operands) {
  rp_draft draft = rp_draft_start(b, function, RP_OP_UNKNOWN);
  rp_draft_opcode(&draft, opcode);
  rp_draft_require(&draft, !has_own_function(draft.model.op),
                   "%s has attributes, and so a function of its own", rp_op_name(draft.model.op));
  rp_draft_operands(&draft, operands);
  return draft;
}

rp_node *rp_build_unary(rp_builder *b, const char *opcode, rp_node *x) {
  rp_draft draft = start_plain(b, __func__, opcode, RP_NODES(x));
  return rp_draft_commit(&draft);
}

rp_node *rp_build_binary(rp_builder *b, const char *opcode, rp_node *x, rp_node *y) {
  rp_draft draft = start_plain(b, __func__, opcode, RP_NODES(x, y));
  return rp_draft_commit(&draft);
}

static rp_instr *emit_as_declared(rp_emitter *e, const rp_draft *draft) {
  rp_instr *instr = rp_emit(e, &draft->model);
  const rp_shape *declared = &draft->model.shape;
  if (!rp_shape_compatible(declared, &instr->shape))
    rp_workshop_check(e->shop,
                      rp_fail(e->shop->env, RP_INVALID, "the shape is %s, but must be %s",
                              rp_shape_brief(declared).text, rp_shape_brief(&instr->shape).text));
  rp_shape_clone(rp_emit_arena(e), declared, &instr->shape);
  return instr;
}

rp_node *rp_build_op(rp_builder *b, const char *opcode, rp_node_list operands,
                     const rp_shape *shape, rp_int_list dimensions, rp_builder *callee) {
  rp_draft draft = start_plain(b, __func__, opcode, operands);
  draft.model.dimensions = rp_draft_ints(&draft, dimensions);
  if (callee) rp_draft_callee(&draft, callee);
  if (shape) {
    rp_draft_shape(&draft, shape);
    draft.emit = emit_as_declared;
  }
  return rp_draft_commit(&draft);
}

rp_node *rp_build_compare(rp_builder *b, const char *direction, rp_node *x, rp_node *y,
                          bool total_order) {
  rp_draft draft = RP_DRAFT(b, COMPARE);
  draft.model.attr.compare.direction = rp_draft_choice(&draft, direction, "EQ, NE, GE, GT, LE, LT");
  rp_draft_operands(&draft, RP_NODES(x, y));
  if (total_order && rp_draft_ok(&draft) && rp_type_epsilon(rp_node_shape(x)->type) > 0)
    draft.model.attr.compare.order = RP_ORDER_TOTAL;
  return rp_draft_commit(&draft);
}

static rp_instr *select_leaves(rp_emitter *e, rp_instr *predicate, rp_instr *a, rp_instr *b) {
  if (a->shape.type != RP_TYPE_TUPLE) return RP_EMIT(e, SELECT, predicate, a, b);
  rp_instr **elements = RP_NEW(rp_emit_arena(e), rp_instr *, a->shape.count);
  for (int i = 0; i < a->shape.count; i++) {
    rp_instr *of_a = rp_emit_element(e, a, i), *of_b = rp_emit_element(e, b, i);
    elements[i] = select_leaves(e, predicate, of_a, of_b);
  }
  return rp_emit_tuple(e, elements, a->shape.count);
}

static rp_instr *emit_select(rp_emitter *e, const rp_draft *draft) {
  rp_instr *const *operands = draft->model.operands;
  return select_leaves(e, operands[0], operands[1], operands[2]);
}

rp_node *rp_build_select(rp_builder *b, rp_node *predicate, rp_node *on_true, rp_node *on_false) {
  rp_draft draft = RP_DRAFT(b, SELECT);
  rp_draft_operands(&draft, RP_NODES(predicate, on_true, on_false));
  if (rp_draft_ok(&draft) && rp_node_shape(on_true)->type == RP_TYPE_TUPLE) {
    const rp_shape *chosen = rp_node_shape(on_true), *other = rp_node_shape(on_false);
    rp_draft_require(
        &draft, rp_shape_compatible(rp_node_shape(predicate), &(rp_shape){.type = RP_TYPE_PRED}),
        "to pick between tuples, the predicate must be pred[]");
    rp_draft_require(&draft, rp_shape_compatible(chosen, other), "%s and %s differ",
                     rp_shape_brief(chosen).text, rp_shape_brief(other).text);
  }
  draft.emit = emit_select;
  return rp_draft_commit(&draft);
}

rp_node *rp_build_clamp(rp_builder *b, rp_node *low, rp_node *x, rp_node *high) {
  rp_draft draft = RP_DRAFT(b, CLAMP);
  rp_draft_operands(&draft, RP_NODES(low, x, high));
  return rp_draft_commit(&draft);
}

static rp_node *commit_with_type(rp_draft draft, rp_node *x, rp_type type) {
  rp_draft_operand(&draft, x);
  rp_draft_array_shape(&draft, type, RP_NO_INTS);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_convert(rp_builder *b, rp_node *x, rp_type type) {
  return commit_with_type(RP_DRAFT(b, CONVERT), x, type);
}

rp_node *rp_build_bitcast_convert(rp_builder *b, rp_node *x, rp_type type) {
  return commit_with_type(RP_DRAFT(b, BITCAST_CONVERT), x, type);
}

rp_node *rp_build_reduce_precision(rp_builder *b, rp_node *x, int exponent_bits,
                                   int mantissa_bits) {
  rp_draft draft = RP_DRAFT(b, REDUCE_PRECISION);
  rp_draft_operand(&draft, x);
  draft.model.attr.reduce_precision.exponent_bits = exponent_bits;
  draft.model.attr.reduce_precision.mantissa_bits = mantissa_bits;
  return rp_draft_commit(&draft);
}

static rp_node *commit_with_dimensions(rp_draft *draft, rp_int_list dimensions) {
  draft->model.dimensions = rp_draft_ints(draft, dimensions);
  return rp_draft_commit(draft);
}

rp_node *rp_build_broadcast(rp_builder *b, rp_node *x, rp_int_list dims, rp_int_list dimensions) {
  rp_draft draft = RP_DRAFT(b, BROADCAST);
  rp_draft_operand(&draft, x);
  declare_dims(&draft, dims);
  return commit_with_dimensions(&draft, dimensions);
}

rp_node *rp_build_reshape(rp_builder *b, rp_node *x, rp_int_list dims) {
  rp_draft draft = RP_DRAFT(b, RESHAPE);
  rp_draft_operand(&draft, x);
  rp_draft_require(&draft, x && !rp_node_shape(x)->dynamic,
                   "a dynamic array needs rp_build_op, with a shape that says what is dynamic");
  declare_dims(&draft, dims);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_transpose(rp_builder *b, rp_node *x, rp_int_list permutation) {
  rp_draft draft = RP_DRAFT(b, TRANSPOSE);
  rp_draft_operand(&draft, x);
  return commit_with_dimensions(&draft, permutation);
}

rp_node *rp_build_reverse(rp_builder *b, rp_node *x, rp_int_list dimensions) {
  rp_draft draft = RP_DRAFT(b, REVERSE);
  rp_draft_operand(&draft, x);
  return commit_with_dimensions(&draft, dimensions);
}

rp_node *rp_build_concatenate(rp_builder *b, rp_node_list operands, int64_t dimension) {
  rp_draft draft = RP_DRAFT(b, CONCATENATE);
  rp_draft_operands(&draft, operands);
  return commit_with_dimensions(&draft, RP_INTS(dimension));
}

rp_node *rp_build_slice(rp_builder *b, rp_node *x, rp_int_list starts, rp_int_list limits,
                        rp_int_list strides) {
  rp_draft draft = RP_DRAFT(b, SLICE);
  rp_draft_operand(&draft, x);
  int rank = rp_draft_rank(&draft);
  rp_draft_require(&draft, starts.count == (size_t)rank && limits.count == (size_t)rank,
                   "there must be a start and a limit for each of %d dimensions", rank);
  rp_slice_dim *slice = rp_draft_alloc(&draft, (size_t)rank, sizeof *slice);
  for (int d = 0; slice && d < rank; d++)
    slice[d] = (rp_slice_dim){rp_draft_entry(&draft, "starts", starts, rank, d, 0),
                              rp_draft_entry(&draft, "limits", limits, rank, d, 0),
                              rp_draft_entry(&draft, "strides", strides, rank, d, 1)};
  draft.model.attr.slice.at = slice;
  draft.model.attr.slice.count = rank;
  return rp_draft_commit(&draft);
}

rp_node *rp_build_pad(rp_builder *b, rp_node *x, rp_node *value, rp_int_list low, rp_int_list high,
                      rp_int_list interior) {
  rp_draft draft = RP_DRAFT(b, PAD);
  rp_draft_operands(&draft, RP_NODES(x, value));
  int rank = rp_draft_rank(&draft);
  rp_pad_dim *pad = rp_draft_alloc(&draft, (size_t)rank, sizeof *pad);
  for (int d = 0; pad && d < rank; d++)
    pad[d] = (rp_pad_dim){rp_draft_entry(&draft, "low", low, rank, d, 0),
                          rp_draft_entry(&draft, "high", high, rank, d, 0),
                          rp_draft_entry(&draft, "interior", interior, rank, d, 0)};
  draft.model.attr.pad.at = pad;
  draft.model.attr.pad.count = rank;
  return rp_draft_commit(&draft);
}

rp_node *rp_build_dynamic_slice(rp_builder *b, rp_node *x, rp_node_list starts, rp_int_list sizes) {
  rp_draft draft = RP_DRAFT(b, DYNAMIC_SLICE);
  rp_draft_operand(&draft, x);
  rp_draft_operands(&draft, starts);
  draft.model.attr.slice_sizes = rp_draft_ints(&draft, sizes);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_dynamic_update_slice(rp_builder *b, rp_node *x, rp_node *update,
                                       rp_node_list starts) {
  rp_draft draft = RP_DRAFT(b, DYNAMIC_UPDATE_SLICE);
  rp_draft_operands(&draft, RP_NODES(x, update));
  rp_draft_operands(&draft, starts);
  return rp_draft_commit(&draft);
}
