/* A tensor's values from and to the fields of TensorProto. */
#include <inttypes.h>

#include "codec/tensor/tensor.h"
#include "codec/value/element.h"

/* Whether a list holds each element in an int32 that is wider than the element. */
static bool is_widened(const ProtobufCFieldDescriptor *list, rp_type type) {
  return list->type != PROTOBUF_C_TYPE_BYTES && rp_type_size(type) < sizeof(int32_t);
}

/* The integers of such a list: half_val holds bit patterns. */
static rp_type listed_type(rp_type type) {
  return rp_type_kind_of(type) == RP_KIND_FLOAT ? RP_TYPE_U16 : type;
}

static rp_status narrow(const int32_t *values, size_t count, rp_type type, void *data,
                        const rp_env *env) {
  rp_type integer = listed_type(type);
  for (size_t i = 0; i < count; i++) {
    rp_element_set_integer(integer, data, (int64_t)i, values[i]);
    if (rp_element_integer(integer, data, (int64_t)i) != values[i])
      return rp_fail(env, RP_INVALID, "value %zu, %d, does not fit in %s", i, values[i],
                     rp_type_name(type));
  }
  return RP_OK;
}

/* The fill rule: the last value given repeats, and with none the zeros stay. */
static void fill(char *data, size_t given, size_t count, size_t size) {
  if (given == 0) return;
  char *last = data + (given - 1) * size;
  for (size_t done = size, total = (count - given + 1) * size; done < total; done *= 2)
    memcpy(last + done, last, RP_MIN(done, total - done));
}

static rp_status read_list(const Tensorflow__TensorProto *proto, const rp_shape *shape,
                           rp_arena *arena, rp_tensor *out, const rp_env *env) {
  const ProtobufCFieldDescriptor *list = rp_dtype_list(out->dtype);
  bool strings = out->dtype == RP_DTYPE_STRING;
  size_t count = (size_t)rp_shape_elements(shape), given;
  size_t size = strings ? sizeof(rp_bytes) : rp_type_size(shape->type);
  const void *values = rp_field_values(&proto->base, list, &given);
  if (!rp_field_is_repeated(list)) {
    values = proto->float8_val.data;
    given = proto->float8_val.len;
  } else if (!strings && rp_type_kind_of(shape->type) == RP_KIND_COMPLEX) {
    if (given % 2) return rp_fail(env, RP_INVALID, "%s has an odd number of parts", list->name);
    given /= 2;
  }
  /* TensorFlow reads such a list too. */
  if (given > count)
    rp_warn(env, "dropped from %s: the %zu values past the tensor's %zu", list->name, given - count,
            count);
  given = RP_MIN(given, count);

  RP_TRY(rp_check_memory(count * size, "the tensor", env));
  char *data = rp_arena_alloc(arena, count, size);
  if (strings) {
    for (size_t i = 0; i < given; i++)
      ((rp_bytes *)data)[i] = rp_bytes_from_proto(proto->string_val[i]);
  } else if (is_widened(list, shape->type)) {
    RP_TRY(rp_context(env, narrow(values, given, shape->type, data, env), "%s", list->name));
  } else if (given) {
    memcpy(data, values, given * size);
  }
  fill(data, given, count, size);
  out->data = data;
  out->listed = 1;
  return RP_OK;
}

/* All the lengths, as varints, come before all the bytes. */
static rp_status read_string_content(rp_bytes content, size_t count, rp_arena *arena,
                                     rp_tensor *out, const rp_env *env) {
  if (count > content.size)
    return rp_fail(env, RP_INVALID, "tensor_content is too short for %zu strings", count);
  rp_bytes *strings = RP_NEW(arena, rp_bytes, count);
  rp_wire wire = rp_wire_open(content);
  uint64_t total = 0, size;
  for (size_t i = 0; i < count; i++) {
    if (!rp_wire_varint(&wire, &size) || size > content.size)
      return rp_fail(env, RP_INVALID, "tensor_content has a bad length for string %zu", i);
    strings[i].size = size;
    total += size;
  }
  if (total != (uint64_t)(wire.end - wire.at))
    return rp_fail(env, RP_INVALID,
                   "tensor_content has %td bytes of strings, but their lengths add up to %" PRIu64,
                   wire.end - wire.at, total);
  for (size_t i = 0; i < count; wire.at += strings[i++].size) strings[i].data = wire.at;
  out->data = strings;
  return RP_OK;
}

static rp_status read_content(ProtobufCBinaryData content, const rp_shape *shape, rp_arena *arena,
                              rp_tensor *out, const rp_env *env) {
  size_t count = (size_t)rp_shape_elements(shape);
  if (out->dtype == RP_DTYPE_STRING)
    return read_string_content(rp_bytes_from_proto(content), count, arena, out, env);
  if (content.len != rp_shape_bytes(shape))
    return rp_fail(env, RP_INVALID, "tensor_content has %zu bytes, but %s needs %" PRIu64,
                   content.len, rp_shape_brief(shape).text, rp_shape_bytes(shape));
  rp_elements_clean(shape->type, content.data, count);
  out->data = content.data;
  return RP_OK;
}

/* The first list of values, other than `used`, that is not empty. */
static const char *other_list(const Tensorflow__TensorProto *proto,
                              const ProtobufCFieldDescriptor *used) {
  const ProtobufCMessageDescriptor *type = proto->base.descriptor;
  for (unsigned i = 0; i < type->n_fields; i++) {
    const ProtobufCFieldDescriptor *field = &type->fields[i];
    size_t count = 0;
    if (rp_field_is_repeated(field)) rp_field_values(&proto->base, field, &count);
    if (field->offset == offsetof(Tensorflow__TensorProto, float8_val))
      count = proto->float8_val.len;
    if (count && field != used) return field->name;
  }
  return NULL;
}

static bool is_empty(const rp_tensor *tensor) {
  return tensor->dtype == RP_DTYPE_INVALID && tensor->shape.rank == 0 && !tensor->data;
}

rp_status rp_tensor_from_proto(const Tensorflow__TensorProto *proto, rp_arena *arena,
                               rp_tensor *out, const rp_env *env) {
  *out = (rp_tensor){.dtype = (rp_dtype)proto->dtype,
                     .unknown_fields = rp_proto_unknown_fields(&proto->base, arena)};
  RP_TRY(rp_tensor_shape_from_proto(proto->tensor_shape, arena, &out->shape, env));
  if (proto->version_number) rp_warn(env, "dropped from a tensor: version_number");
  bool has_content = proto->tensor_content.len;
  if (is_empty(out) && !has_content && !other_list(proto, NULL)) return RP_OK;
  rp_shape shape;
  RP_TRY(rp_tensor_data_shape(out, &shape, env));
  const char *unused = other_list(proto, has_content ? NULL : rp_dtype_list(out->dtype));
  if (unused) rp_warn(env, "dropped from a tensor of %s: %s", rp_dtype_name(out->dtype), unused);
  return has_content ? read_content(proto->tensor_content, &shape, arena, out, env)
                     : read_list(proto, &shape, arena, out, env);
}

static void write_list(const rp_tensor *tensor, const rp_shape *shape, rp_arena *arena,
                       Tensorflow__TensorProto *proto) {
  const ProtobufCFieldDescriptor *list = rp_dtype_list(tensor->dtype);
  size_t count = (size_t)rp_shape_elements(shape);
  const void *values = tensor->data;
  if (!rp_field_is_repeated(list)) {
    proto->float8_val = rp_bytes_to_proto((rp_bytes){values, count});
    return;
  }
  if (tensor->dtype == RP_DTYPE_STRING) {
    ProtobufCBinaryData *strings = RP_NEW(arena, ProtobufCBinaryData, count);
    for (size_t i = 0; i < count; i++)
      strings[i] = rp_bytes_to_proto(((const rp_bytes *)values)[i]);
    values = strings;
  } else if (is_widened(list, shape->type)) {
    int32_t *wide = RP_NEW(arena, int32_t, count);
    for (size_t i = 0; i < count; i++)
      wide[i] = (int32_t)rp_element_integer(listed_type(shape->type), values, (int64_t)i);
    values = wide;
  } else if (rp_type_kind_of(shape->type) == RP_KIND_COMPLEX) {
    count *= 2;
  }
  memcpy((char *)proto + list->offset, &values, sizeof values);
  memcpy((char *)proto + list->quantifier_offset, &count, sizeof count);
}

rp_status rp_tensor_to_proto(const rp_tensor *tensor, rp_arena *arena,
                             Tensorflow__TensorProto **out, const rp_env *env) {
  Tensorflow__TensorProto *proto = *out =
      rp_proto_new(arena, &tensorflow__tensor_proto__descriptor);
  RP_TRY(rp_proto_set_unknown_fields(&proto->base, tensor->unknown_fields, arena, env));
  if (is_empty(tensor)) return RP_OK;
  rp_shape shape;
  RP_TRY(rp_tensor_check(tensor, &shape, env));
  RP_TRY(rp_tensor_shape_to_proto(&tensor->shape, arena, &proto->tensor_shape, env));
  proto->dtype = (Tensorflow__DataType)tensor->dtype;
  /* What cannot fit is refused before any of it is widened. */
  bool listed = tensor->listed || tensor->dtype == RP_DTYPE_STRING;
  RP_TRY(rp_wire_check_size(listed ? (uint64_t)rp_shape_elements(&shape) : rp_shape_bytes(&shape),
                            env));
  if (listed)
    write_list(tensor, &shape, arena, proto);
  else
    proto->tensor_content = rp_bytes_to_proto((rp_bytes){tensor->data, rp_shape_bytes(&shape)});
  return RP_OK;
}
