#include "codec/file/framed.h"

#include <inttypes.h>
#include <string.h>

#include "codec/proto/shape_proto.h"
#include "codec/value/element.h"
#include "codec/value/literal.h"

/* The bits of an element that is packed with others, or 0 if it has whole bytes. */
static int packed_bits(rp_type type) {
  int bits = type == RP_TYPE_PRED ? 1 : rp_type_bits(type);
  return bits <= 4 ? bits : 0;
}

static uint64_t element_bytes(const rp_shape *array) {
  int bits = packed_bits(array->type);
  if (!bits) return rp_shape_bytes(array);
  uint64_t per_byte = (uint64_t)(8 / bits);
  return ((uint64_t)rp_shape_elements(array) + per_byte - 1) / per_byte;
}

/* Adds the bytes of all arrays in a shape to *size. */
static rp_status add_array_bytes(const rp_shape *shape, uint64_t *size, const rp_env *env) {
  if (shape->type == RP_TYPE_TOKEN)
    return rp_fail(env, RP_INVALID, "a framed snapshot cannot hold a token");
  if (shape->type != RP_TYPE_TUPLE) {
    *size += element_bytes(shape) + (shape->dynamic ? sizeof(int32_t) * (size_t)shape->count : 0);
    return RP_OK;
  }
  for (int i = 0; i < shape->count; i++) RP_TRY(add_array_bytes(&shape->elements[i], size, env));
  return RP_OK;
}

/* The input is known to have as many bytes as the literal's shape needs. */
static rp_status read_arrays(rp_literal *literal, const uint8_t **at, const rp_env *env) {
  const rp_shape *shape = rp_literal_shape(literal);
  if (shape->type == RP_TYPE_TUPLE) {
    for (int i = 0; i < shape->count; i++)
      RP_TRY(read_arrays(rp_literal_element(literal, (size_t)i), at, env));
    return RP_OK;
  }
  for (int d = 0; shape->dynamic && d < shape->count; d++, *at += sizeof(int32_t))
    if (shape->dynamic >> d & 1)
      RP_TRY(rp_literal_set_dimension(literal, d, (int32_t)rp_load_bits(*at, sizeof(int32_t)),
                                      env->error));

  uint8_t *data = rp_literal_mutable_data(literal);
  size_t count = (size_t)rp_shape_elements(shape), bits = (size_t)packed_bits(shape->type);
  if (bits)
    for (size_t i = 0; i < count; i++)
      data[i] = (uint8_t)((*at)[i * bits / 8] >> (i * bits % 8) & ((1U << bits) - 1));
  else if (count)
    memcpy(data, *at, element_bytes(shape));
  rp_elements_clean(shape->type, data, count);
  *at += element_bytes(shape);
  return RP_OK;
}

static rp_status read_literal(rp_bytes bytes, rp_arena *arena, rp_literal **out,
                              const rp_env *env) {
  uint64_t shape_size, size = 0;
  const uint8_t *at = bytes.data;
  if (bytes.size < sizeof shape_size ||
      (shape_size = rp_load_bits(at, sizeof shape_size)) > bytes.size - sizeof shape_size)
    return rp_fail(env, RP_INVALID, "its shape is cut off");
  at += sizeof shape_size;
  rp_shape shape;
  RP_TRY(rp_shape_from_wire((rp_bytes){at, shape_size}, arena, &shape, env));
  at += shape_size;
  RP_TRY(add_array_bytes(&shape, &size, env));
  uint64_t present = bytes.size - sizeof shape_size - shape_size;
  if (size != present)
    return rp_fail(env, RP_INVALID, "%s takes %" PRIu64 " bytes, and there are %" PRIu64,
                   rp_shape_brief(&shape).text, size, present);
  RP_TRY(rp_literal_allocate(&shape, out, env));
  return read_arrays(*out, &at, env);
}

rp_status rp_framed_literal_read(rp_bytes bytes, rp_literal **out, const rp_env *env) {
  *out = NULL;
  rp_arena arena = rp_arena_make(env);
  rp_status status = read_literal(bytes, &arena, out, env);
  rp_arena_free(&arena);
  if (status != RP_OK) {
    rp_literal_release(*out);
    *out = NULL;
  }
  return status;
}

static rp_status encode_shape(const rp_literal *literal, rp_buffer *out, const rp_env *env) {
  RP_TRY(rp_shape_to_wire(rp_literal_shape(literal), out, env));
  return rp_buffer_finish(out, env);
}

rp_status rp_framed_literal_size(const rp_literal *literal, uint64_t *size, const rp_env *env) {
  rp_buffer shape = rp_buffer_make(env);
  rp_status status = encode_shape(literal, &shape, env);
  *size = sizeof(uint64_t) + shape.size;
  rp_buffer_free(&shape);
  return status == RP_OK ? add_array_bytes(rp_literal_shape(literal), size, env) : status;
}

static void write_packed(const uint8_t *data, size_t count, size_t bits, rp_buffer *out) {
  uint8_t piece[4096];
  size_t per_piece = sizeof piece * 8 / bits;
  for (size_t start = 0; start < count; start += per_piece) {
    size_t taken = RP_MIN(per_piece, count - start), size = (taken * bits + 7) / 8;
    memset(piece, 0, size);
    for (size_t i = 0; i < taken; i++)
      piece[i * bits / 8] |= (uint8_t)(data[start + i] << (i * bits % 8));
    rp_buffer_add(out, piece, size);
  }
}

static rp_status write_arrays(const rp_literal *literal, rp_buffer *out, const rp_env *env) {
  const rp_shape *shape = rp_literal_shape(literal);
  if (shape->type == RP_TYPE_TUPLE) {
    for (int i = 0; i < shape->count; i++)
      RP_TRY(write_arrays(rp_literal_element(literal, (size_t)i), out, env));
    return RP_OK;
  }
  for (int d = 0; shape->dynamic && d < shape->count; d++) {
    int64_t size = rp_literal_dimension(literal, d);
    if (size > INT32_MAX)
      return rp_fail(env, RP_INVALID,
                     "a framed snapshot cannot hold the size %" PRId64 " of a dynamic array", size);
    rp_buffer_add(out, &(int32_t){(int32_t)size}, sizeof(int32_t));
  }
  size_t bits = (size_t)packed_bits(shape->type);
  if (bits)
    write_packed(rp_literal_data(literal), (size_t)rp_shape_elements(shape), bits, out);
  else
    rp_buffer_add(out, rp_literal_data(literal), element_bytes(shape));
  return RP_OK;
}

rp_status rp_framed_literal_write(const rp_literal *literal, rp_buffer *out, const rp_env *env) {
  rp_buffer shape = rp_buffer_make(env);
  rp_status status = encode_shape(literal, &shape, env);
  if (status == RP_OK) {
    rp_buffer_add(out, &(uint64_t){shape.size}, sizeof(uint64_t));
    rp_buffer_add(out, shape.data, shape.size);
    status = write_arrays(literal, out, env);
  }
  rp_buffer_free(&shape);
  return status;
}
