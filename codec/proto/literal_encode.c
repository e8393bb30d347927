/* Writes xla.LiteralProto. A message's size comes before it, so the whole literal is measured
 * first; then the arrays go to the output from where they lie. */
#include "codec/proto/literal_fields.h"

/* What one LiteralProto will hold. */
typedef struct plan {
  const rp_literal *literal;
  Xla__ShapeProto *shape;
  const ProtobufCFieldDescriptor *values;
  size_t item_count;
  uint64_t values_size, size;
  int32_t *sizes; /* NULL unless they are written */
  struct plan *elements;
  rp_bytes unknown;
} plan;

typedef struct {
  bool keeps_unknown;
  rp_arena arena;
  const rp_env *env;
} encoder;

static uint64_t sizes_size(const plan *node) {
  size_t rank = (size_t)rp_literal_shape(node->literal)->count;
  return rp_list_size(rp_literal_field(RP_LITERAL_SIZES), node->sizes, rank);
}

static rp_status measure_array(plan *node, encoder *state) {
  const rp_shape *shape = rp_literal_shape(node->literal);
  node->values = rp_literal_values_field(shape->type);
  node->item_count = rp_shape_bytes(shape) / rp_list_item_size(node->values);
  node->values_size = rp_list_size(node->values, rp_literal_data(node->literal), node->item_count);
  if (node->values_size) node->size += rp_wire_field_size(node->values->id, node->values_size);
  if (!rp_literal_has_sizes(node->literal)) return RP_OK;

  node->sizes = RP_NEW(&state->arena, int32_t, shape->count);
  if (!node->sizes) return rp_fail_memory(state->env);
  for (int d = 0; d < shape->count; d++) {
    int64_t size = rp_literal_dimension(node->literal, d);
    if (size > INT32_MAX && shape->dynamic >> d & 1)
      return rp_fail(state->env, RP_LIMIT, "a dynamic size is past the limit of 2^31 - 1");
    node->sizes[d] = (int32_t)RP_MIN(size, INT32_MAX);
  }
  node->size += rp_wire_field_size(RP_LITERAL_SIZES, sizes_size(node));
  return RP_OK;
}

/* `node` has its literal and its shape. */
static rp_status measure(plan *node, encoder *state) {
  const rp_shape *shape = rp_literal_shape(node->literal);
  if (state->keeps_unknown) node->unknown = rp_literal_unknown_fields(node->literal);
  node->size =
      node->unknown.size +
      rp_wire_field_size(RP_LITERAL_SHAPE, protobuf_c_message_get_packed_size(&node->shape->base));
  if (rp_is_array(shape)) return measure_array(node, state);
  node->elements = RP_NEW(&state->arena, plan, shape->count);
  if (!node->elements) return rp_fail_memory(state->env);
  for (int i = 0; i < shape->count; i++) {
    plan *element = &node->elements[i];
    element->literal = rp_literal_element(node->literal, (size_t)i);
    element->shape = node->shape->tuple_shapes[i];
    RP_TRY(measure(element, state));
    node->size += rp_wire_field_size(RP_LITERAL_ELEMENTS, element->size);
  }
  return RP_OK;
}

static rp_status make_plan(const rp_literal *literal, plan *root, encoder *state) {
  *root = (plan){.literal = literal,
                 .shape = rp_shape_to_proto(rp_literal_shape(literal), &state->arena)};
  if (!root->shape) return rp_fail_memory(state->env);
  rp_proto_settle(&root->shape->base);
  RP_TRY(measure(root, state));
  return rp_wire_check_size(root->size, state->env);
}

static void write_sizes(const plan *node, rp_buffer *out) {
  rp_wire_put_header(out, RP_LITERAL_SIZES, sizes_size(node));
  rp_list_write(out, rp_literal_field(RP_LITERAL_SIZES), node->sizes,
                (size_t)rp_literal_shape(node->literal)->count);
}

static rp_status write_node(const plan *node, rp_buffer *out, const rp_env *env) {
  rp_wire_put_header(out, RP_LITERAL_SHAPE, protobuf_c_message_get_packed_size(&node->shape->base));
  RP_TRY(rp_proto_pack(&node->shape->base, out, env));
  bool sizes_first = node->sizes && node->values->id > RP_LITERAL_SIZES;
  if (sizes_first) write_sizes(node, out);
  if (node->values_size) {
    rp_wire_put_header(out, node->values->id, node->values_size);
    rp_list_write(out, node->values, rp_literal_data(node->literal), node->item_count);
  }
  if (node->sizes && !sizes_first) write_sizes(node, out);
  for (size_t i = 0; i < node->shape->n_tuple_shapes; i++) {
    rp_wire_put_header(out, RP_LITERAL_ELEMENTS, node->elements[i].size);
    RP_TRY(write_node(&node->elements[i], out, env));
  }
  rp_buffer_add(out, node->unknown.data, node->unknown.size);
  return RP_OK;
}

static rp_status write_literal(const rp_literal *literal, uint32_t number, bool keeps_unknown,
                               rp_buffer *out, const rp_env *env) {
  encoder state = {keeps_unknown, rp_arena_make(env), env};
  plan root;
  rp_status status = make_plan(literal, &root, &state);
  if (status == RP_OK && number) rp_wire_put_header(out, number, root.size);
  if (status == RP_OK) status = write_node(&root, out, env);
  rp_arena_free(&state.arena);
  return status;
}

rp_status rp_literal_wire_size(const rp_literal *literal, uint64_t *size, const rp_env *env) {
  encoder state = {true, rp_arena_make(env), env};
  plan root;
  rp_status status = make_plan(literal, &root, &state);
  *size = root.size;
  rp_arena_free(&state.arena);
  return status;
}

rp_status rp_literal_to_wire(const rp_literal *literal, uint32_t number, rp_buffer *out,
                             const rp_env *env) {
  return write_literal(literal, number, true, out, env);
}

rp_status rp_literal_encode(const rp_literal *literal, rp_sink sink, const rp_options *opts,
                            rp_error *err) {
  rp_env env;
  RP_TRY(rp_env_init(&env, opts, err));
  rp_buffer out = rp_buffer_to_sink(sink, &env);
  rp_status status = rp_literal_to_wire(literal, 0, &out, &env);
  if (status == RP_OK) status = rp_buffer_finish(&out, &env);
  rp_buffer_free(&out);
  return status;
}

rp_status rp_literal_to_proto(const rp_literal *literal, rp_arena *arena, Xla__LiteralProto **out,
                              const rp_env *env) {
  *out = NULL;
  rp_buffer bytes = rp_buffer_make(env);
  rp_status status = write_literal(literal, 0, false, &bytes, env);
  if (status == RP_OK) status = rp_buffer_finish(&bytes, env);
  if (status == RP_OK)
    status = rp_proto_unpack(&xla__literal_proto__descriptor, (rp_bytes){bytes.data, bytes.size},
                             arena, out, env);
  rp_buffer_free(&bytes);
  return status;
}
