#include <reprise/argument.h>

#include <stdlib.h>

#include "codec/proto/shape_proto.h"
#include "codec/tensor/tensor.h"
#include "schema/argument.pb-c.h"

typedef Tensorflow__Tf2xla__XlaArgumentProto argument_proto;
typedef Tensorflow__Tf2xla__XlaArgumentProto__Shape either_shape;
#define TENSOR_SHAPE TENSORFLOW__TF2XLA__XLA_ARGUMENT_PROTO__SHAPE__SHAPE_TENSOR_SHAPE
#define XLA_SHAPE TENSORFLOW__TF2XLA__XLA_ARGUMENT_PROTO__SHAPE__SHAPE_XLA_SHAPE

/* The fields that both forms have under one name. */
#define SCALARS(X)                                                                                 \
  X(resource_kind)                                                                                 \
  X(initialized) X(fast_mem) X(max_array_size) X(is_same_data_across_replicas) X(requires_broadcast)
#define TENSORS(X) X(constant_value) X(value_bound) X(value_dynamism)

/* An argument and the arena that its other form lies in. A decoded one lies there itself. */
typedef struct {
  rp_argument argument;
  rp_arena arena;
} owned_argument;

typedef struct {
  owned_argument owned, *kept;
  rp_bytes bytes;
  rp_sink sink;
  const rp_env *env;
} job;

static rp_status check_kind_and_type(int kind, rp_dtype type, const rp_env *env) {
  if (kind < RP_ARGUMENT_INVALID || kind > RP_ARGUMENT_TENSOR_LIST)
    return rp_fail(env, RP_INVALID, "kind: %d is not a kind of argument", kind);
  if (!rp_dtype_name(type)) return rp_fail(env, RP_INVALID, "type: %d is not a dtype", (int)type);
  return RP_OK;
}

/* Sorts, drops repeats, and returns how many remain. */
static size_t make_set(rp_bytes *strings, size_t count) {
  qsort(strings, count, sizeof *strings, rp_bytes_order);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++)
    if (kept == 0 || !rp_bytes_equal(strings[kept - 1], strings[i])) strings[kept++] = strings[i];
  return kept;
}

static rp_status read_shape(const either_shape *proto, rp_arena *arena, rp_argument *out,
                            const rp_env *env) {
  if (!proto) return RP_OK;
  if (proto->base.n_unknown_fields) rp_warn(env, "dropped from a shape: unknown fields");
  if (proto->shape_case == TENSOR_SHAPE) {
    rp_tensor_shape *shape = RP_NEW(arena, rp_tensor_shape, 1);
    out->tensor_shape = shape;
    return rp_tensor_shape_from_proto(proto->tensor_shape, arena, shape, env);
  }
  if (proto->shape_case != XLA_SHAPE)
    return rp_fail(env, RP_INVALID, "it holds neither a tensor_shape nor an xla_shape");
  rp_shape *shape = RP_NEW(arena, rp_shape, 1);
  out->xla_shape = shape;
  return rp_shape_from_proto(proto->xla_shape, arena, shape, env);
}

static rp_status read_tensor(const Tensorflow__TensorProto *proto, rp_arena *arena,
                             const rp_tensor **out, const rp_env *env) {
  if (!proto) return RP_OK;
  rp_tensor *tensor = RP_NEW(arena, rp_tensor, 1);
  *out = tensor;
  return rp_tensor_from_proto(proto, arena, tensor, env);
}

static rp_status decode(void *context) {
  job *state = context;
  const rp_env *env = state->env;
  rp_arena *arena = &state->owned.arena;
  rp_argument *out = &state->owned.argument;
  argument_proto *proto;
  RP_TRY(rp_proto_unpack(&tensorflow__tf2xla__xla_argument_proto__descriptor, state->bytes, arena,
                         &proto, env));
  RP_TRY(check_kind_and_type(proto->kind, (rp_dtype)proto->type, env));
  *out = (rp_argument){.struct_size = sizeof *out,
                       .kind = (rp_argument_kind)proto->kind,
                       .type = (rp_dtype)proto->type,
                       .name = rp_bytes_from_proto(proto->name),
                       .node_name = rp_bytes_from_proto(proto->node_name),
                       .unknown_fields = rp_proto_unknown_fields(&proto->base, arena)};
#define READ_SCALAR(field) out->field = proto->field;
  SCALARS(READ_SCALAR)
#define READ_TENSOR(field)                                                                         \
  RP_TRY(rp_context(env, read_tensor(proto->field, arena, &out->field, env), #field));
  TENSORS(READ_TENSOR)
  RP_TRY(rp_context(env, read_shape(proto->shape, arena, out, env), "shape"));

  size_t count = proto->n_tensor_array_gradients;
  rp_bytes *gradients = RP_NEW(arena, rp_bytes, count);
  for (size_t i = 0; i < count; i++)
    gradients[i] = rp_bytes_from_proto(proto->tensor_array_gradients[i]);
  out->tensor_array_gradients = gradients;
  out->tensor_array_gradient_count = make_set(gradients, count);
  state->kept = RP_NEW(arena, owned_argument, 1);
  return RP_OK;
}

rp_status rp_argument_decode(rp_bytes bytes, const rp_options *opts, rp_argument **out,
                             rp_error *err) {
  rp_env env;
  *out = NULL;
  RP_TRY(rp_env_init(&env, opts, err));
  job state = {.owned.arena = rp_arena_make(&env), .bytes = bytes, .env = &env};
  rp_status status = rp_arena_guard(&state.owned.arena, decode, &state, &env);
  if (status != RP_OK) {
    rp_arena_free(&state.owned.arena);
    return status;
  }
  *state.kept = state.owned;
  *out = &state.kept->argument;
  return RP_OK;
}

void rp_argument_free(rp_argument *argument) {
  if (!argument) return;
  rp_arena arena = ((owned_argument *)argument)->arena;
  rp_arena_free(&arena);
}

/* Unlike a literal's, this shape need have no layout. One that it has says no more than it must. */
static void trim_layouts(const rp_shape *shape, Xla__ShapeProto *proto) {
  for (size_t i = 0; i < proto->n_tuple_shapes; i++)
    trim_layouts(&shape->elements[i], proto->tuple_shapes[i]);
  if (!shape->minor_to_major && !shape->details) proto->layout = NULL;
  if (proto->layout && proto->layout->tail_padding_alignment_in_elements == 1)
    proto->layout->tail_padding_alignment_in_elements = 0;
}

static rp_status write_shape(const rp_argument *argument, rp_arena *arena, either_shape **out,
                             const rp_env *env) {
  if (!argument->tensor_shape && !argument->xla_shape) return RP_OK;
  if (argument->tensor_shape && argument->xla_shape)
    return rp_fail(env, RP_INVALID, "both tensor_shape and xla_shape are set");
  either_shape *proto = *out =
      rp_proto_new(arena, &tensorflow__tf2xla__xla_argument_proto__shape__descriptor);
  proto->shape_case = argument->tensor_shape ? TENSOR_SHAPE : XLA_SHAPE;
  if (argument->tensor_shape)
    return rp_tensor_shape_to_proto(argument->tensor_shape, arena, &proto->tensor_shape, env);
  RP_TRY(rp_shape_check(argument->xla_shape, env->error));
  proto->xla_shape = rp_shape_to_proto(argument->xla_shape, arena);
  trim_layouts(argument->xla_shape, proto->xla_shape);
  return RP_OK;
}

static rp_status encode(void *context) {
  job *state = context;
  const rp_env *env = state->env;
  rp_arena *arena = &state->owned.arena;
  const rp_argument *argument = &state->owned.argument;
  RP_TRY(check_kind_and_type((int)argument->kind, argument->type, env));
  argument_proto *proto = rp_proto_new(arena, &tensorflow__tf2xla__xla_argument_proto__descriptor);
  proto->kind = (int32_t)argument->kind;
  proto->type = (Tensorflow__DataType)argument->type;
  proto->name = rp_bytes_to_proto(argument->name);
  proto->node_name = rp_bytes_to_proto(argument->node_name);
#define WRITE_SCALAR(field) proto->field = argument->field;
  SCALARS(WRITE_SCALAR)
#define WRITE_TENSOR(field)                                                                        \
  if (argument->field)                                                                             \
    RP_TRY(rp_context(env, rp_tensor_to_proto(argument->field, arena, &proto->field, env), #field));
  TENSORS(WRITE_TENSOR)
  RP_TRY(rp_context(env, write_shape(argument, arena, &proto->shape, env), "shape"));
  RP_TRY(rp_proto_set_unknown_fields(&proto->base, argument->unknown_fields, arena, env));

  size_t count = argument->tensor_array_gradient_count;
  rp_bytes *gradients =
      rp_arena_copy(arena, argument->tensor_array_gradients, count, sizeof *gradients);
  proto->n_tensor_array_gradients = count = make_set(gradients, count);
  proto->tensor_array_gradients = RP_NEW(arena, ProtobufCBinaryData, count);
  for (size_t i = 0; i < count; i++)
    proto->tensor_array_gradients[i] = rp_bytes_to_proto(gradients[i]);
  return rp_proto_write(&proto->base, state->sink, env);
}

rp_status rp_argument_encode(const rp_argument *argument, rp_sink sink, const rp_options *opts,
                             rp_error *err) {
  rp_env env;
  RP_TRY(rp_env_init(&env, opts, err));
  job state = {.owned.arena = rp_arena_make(&env), .sink = sink, .env = &env};
  RP_TRY(rp_options_copy(&state.owned.argument, sizeof *argument, argument, err));
  rp_status status = rp_arena_guard(&state.owned.arena, encode, &state, &env);
  rp_arena_free(&state.owned.arena);
  return status;
}

/* Each search starts where the last one ended, which is linear if both lists are in one order. */
static bool has_gradients_of(const rp_argument *whole, const rp_argument *part) {
  size_t count = whole->tensor_array_gradient_count, at = 0;
  for (size_t i = 0; i < part->tensor_array_gradient_count; i++) {
    size_t tried = 0;
    for (; tried < count; tried++, at = (at + 1) % count)
      if (rp_bytes_equal(whole->tensor_array_gradients[at], part->tensor_array_gradients[i])) break;
    if (tried == count) return false;
  }
  return true;
}

static bool same_xla_shape(const rp_shape *a, const rp_shape *b) {
  if (!a || !b) return a == b;
  return rp_shape_equal(a, b);
}

bool rp_argument_equal(const rp_argument *a, const rp_argument *b) {
  if (!a || !b) return a == b;
#define SAME_SCALAR(field) a->field == b->field &&
#define SAME_TENSOR(field) rp_tensor_equal(a->field, b->field) &&
  return SCALARS(SAME_SCALAR) TENSORS(SAME_TENSOR) a->kind == b->kind && a->type == b->type &&
         rp_tensor_shape_equal(a->tensor_shape, b->tensor_shape) &&
         same_xla_shape(a->xla_shape, b->xla_shape) && rp_bytes_equal(a->name, b->name) &&
         rp_bytes_equal(a->node_name, b->node_name) && has_gradients_of(a, b) &&
         has_gradients_of(b, a) && rp_bytes_equal(a->unknown_fields, b->unknown_fields);
}
