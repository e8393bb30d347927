/* TensorFlow's types and shapes. */
#include <inttypes.h>
#include <string.h>

#include "codec/tensor/tensor.h"

#define DTYPE_ROW(id, value, type) {RP_DTYPE_##id, RP_TYPE_##type},
static const struct {
  rp_dtype dtype;
  rp_type type;
} dtypes[] = {RP_DTYPES(DTYPE_ROW)}; /* the quantized ones come last, and so are never chosen */

rp_type rp_type_from_dtype(rp_dtype dtype) {
  for (size_t i = 0; i < RP_COUNT(dtypes); i++)
    if (dtypes[i].dtype == dtype) return dtypes[i].type;
  return RP_TYPE_INVALID;
}

rp_dtype rp_dtype_from_type(rp_type type) {
  for (size_t i = 0; i < RP_COUNT(dtypes); i++)
    if (dtypes[i].type == type) return dtypes[i].dtype;
  return RP_DTYPE_INVALID;
}

const char *rp_dtype_name(rp_dtype dtype) {
  const ProtobufCEnumValue *value =
      protobuf_c_enum_descriptor_get_value(&tensorflow__data_type__descriptor, (int)dtype);
  return value ? value->name : NULL;
}

static const char *list_name(rp_type type) {
  switch (type) {
  case RP_TYPE_INVALID: return "string_val";
  case RP_TYPE_PRED: return "bool_val";
  case RP_TYPE_S64: return "int64_val";
  case RP_TYPE_U32: return "uint32_val";
  case RP_TYPE_U64: return "uint64_val";
  case RP_TYPE_F16:
  case RP_TYPE_BF16: return "half_val";
  case RP_TYPE_F32: return "float_val";
  case RP_TYPE_F64: return "double_val";
  case RP_TYPE_C64: return "scomplex_val";
  case RP_TYPE_C128: return "dcomplex_val";
  default: return rp_type_kind_of(type) == RP_KIND_FLOAT ? "float8_val" : "int_val";
  }
}

const ProtobufCFieldDescriptor *rp_dtype_list(rp_dtype dtype) {
  return protobuf_c_message_descriptor_get_field_by_name(&tensorflow__tensor_proto__descriptor,
                                                         list_name(rp_type_from_dtype(dtype)));
}

int rp_bytes_order(const void *a, const void *b) {
  const rp_bytes *left = a, *right = b;
  size_t shared = left->data == right->data ? 0 : RP_MIN(left->size, right->size);
  int order = shared ? memcmp(left->data, right->data, shared) : 0;
  return order ? order : (left->size > right->size) - (left->size < right->size);
}

static rp_status check_shape(const rp_tensor_shape *shape, const rp_env *env) {
  if (shape->rank > RP_MAX_RANK)
    return rp_fail(env, RP_LIMIT, "rank %" PRId64 " is past the limit of %d", shape->rank,
                   RP_MAX_RANK);
  if (shape->rank < RP_UNKNOWN_SIZE || (shape->rank > 0 && !shape->dims))
    return rp_fail(env, RP_INVALID, "a shape of rank %" PRId64 " has no dims", shape->rank);
  for (int d = 0; d < shape->rank; d++)
    if (shape->dims[d] < RP_UNKNOWN_SIZE)
      return rp_fail(env, RP_INVALID, "dimension %d has the size %" PRId64, d, shape->dims[d]);
  return RP_OK;
}

rp_status rp_tensor_shape_from_proto(const Tensorflow__TensorShapeProto *proto, rp_arena *arena,
                                     rp_tensor_shape *out, const rp_env *env) {
  *out = (rp_tensor_shape){0};
  if (!proto) return RP_OK;
  if (proto->unknown_rank && proto->n_dim)
    return rp_fail(env, RP_INVALID, "a shape of unknown rank has dimensions");
  int64_t *dims = RP_NEW(arena, int64_t, proto->n_dim);
  rp_bytes *names = RP_NEW(arena, rp_bytes, proto->n_dim);
  bool unknown_fields = proto->base.n_unknown_fields;
  for (size_t d = 0; d < proto->n_dim; d++) {
    dims[d] = proto->dim[d]->size;
    names[d] = rp_bytes_from_proto(proto->dim[d]->name);
    if (names[d].size) out->names = names;
    unknown_fields |= proto->dim[d]->base.n_unknown_fields != 0;
  }
  if (unknown_fields) rp_warn(env, "dropped from a tensor's shape: unknown fields");
  out->rank = proto->unknown_rank ? RP_UNKNOWN_SIZE : (int64_t)proto->n_dim;
  out->dims = dims;
  return check_shape(out, env);
}

static rp_bytes name_of(const rp_tensor_shape *shape, size_t dimension) {
  return shape->names ? shape->names[dimension] : (rp_bytes){0};
}

rp_status rp_tensor_shape_to_proto(const rp_tensor_shape *shape, rp_arena *arena,
                                   Tensorflow__TensorShapeProto **out, const rp_env *env) {
  RP_TRY(check_shape(shape, env));
  Tensorflow__TensorShapeProto *proto =
      rp_proto_new(arena, &tensorflow__tensor_shape_proto__descriptor);
  proto->unknown_rank = shape->rank == RP_UNKNOWN_SIZE;
  proto->n_dim = (size_t)RP_MAX(shape->rank, 0);
  proto->dim = RP_NEW(arena, Tensorflow__TensorShapeProto__Dim *, proto->n_dim);
  for (size_t d = 0; d < proto->n_dim; d++) {
    proto->dim[d] = rp_proto_new(arena, &tensorflow__tensor_shape_proto__dim__descriptor);
    proto->dim[d]->size = shape->dims[d];
    proto->dim[d]->name = rp_bytes_to_proto(name_of(shape, d));
  }
  *out = proto;
  return RP_OK;
}

bool rp_tensor_shape_equal(const rp_tensor_shape *a, const rp_tensor_shape *b) {
  if (!a || !b) return a == b;
  if (a->rank != b->rank) return false;
  for (size_t d = 0; (int64_t)d < a->rank; d++)
    if (a->dims[d] != b->dims[d] || !rp_bytes_equal(name_of(a, d), name_of(b, d))) return false;
  return true;
}

rp_status rp_tensor_data_shape(const rp_tensor *tensor, rp_shape *out, const rp_env *env) {
  rp_dtype dtype = tensor->dtype;
  rp_type type = dtype == RP_DTYPE_STRING ? RP_TYPE_C128 : rp_type_from_dtype(dtype);
  if (dtype == RP_DTYPE_INVALID) return rp_fail(env, RP_INVALID, "the tensor has no dtype");
  if (!rp_dtype_name(dtype)) return rp_fail(env, RP_INVALID, "%d is not a dtype", (int)dtype);
  if (type == RP_TYPE_INVALID)
    return rp_fail(env, dtype < RP_DTYPE_REF ? RP_UNSUPPORTED : RP_INVALID,
                   "a tensor of %s holds no plain values", rp_dtype_name(dtype));
  RP_TRY(check_shape(&tensor->shape, env));
  *out = (rp_shape){.type = type, .count = (int32_t)tensor->shape.rank, .dims = tensor->shape.dims};
  if (out->count == RP_UNKNOWN_SIZE || rp_ints_find(rp_dims(out), RP_UNKNOWN_SIZE) >= 0)
    return rp_fail(env, RP_INVALID, "a tensor with values needs a known rank and known dimensions");
  return rp_shape_check(out, env->error);
}

rp_status rp_tensor_check(const rp_tensor *tensor, rp_shape *out, const rp_env *env) {
  RP_TRY(rp_tensor_data_shape(tensor, out, env));
  if (tensor->data || rp_shape_elements(out) == 0) return RP_OK;
  return rp_fail(env, RP_INVALID, "the tensor's data is NULL");
}
