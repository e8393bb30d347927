#include "codec/proto/wire.h"

#include <inttypes.h>

#include "codec/value/element.h"

enum { LARGEST_NUMBER = (1 << 29) - 1, PADDED = 5 /* bytes of the longest tag or length */ };

bool rp_wire_varint(rp_wire *wire, uint64_t *value) {
  *value = 0;
  for (int i = 0; i < RP_MAX_VARINT && rp_wire_more(wire); i++) {
    uint8_t byte = *wire->at++;
    *value |= (uint64_t)(byte & 0x7f) << 7 * i;
    if (byte < 0x80) return true;
  }
  return false;
}

static bool read_short_varint(rp_wire *wire, uint64_t *value) {
  const uint8_t *start = wire->at;
  return rp_wire_varint(wire, value) && wire->at - start <= PADDED;
}

static rp_status bad_varint(const rp_wire *wire, const char *what, const rp_env *env) {
  bool cut_off = !rp_wire_more(wire) && wire->at[-1] >= 0x80;
  return rp_fail(env, RP_INVALID, "%s is %s", what, cut_off ? "cut off" : "too long");
}

static rp_status read_value(rp_wire *wire, rp_wire_field *field, const rp_env *env) {
  const uint8_t *start = wire->at;
  uint64_t size = field->type == RP_WIRE_FIXED32 ? 4 : 8;
  if (!rp_wire_more(wire)) return rp_fail(env, RP_INVALID, "its value is cut off");
  if (field->type == RP_WIRE_VARINT) {
    if (!rp_wire_varint(wire, &field->value)) return bad_varint(wire, "its number", env);
    field->bytes = (rp_bytes){start, (size_t)(wire->at - start)};
    return RP_OK;
  }
  if (field->type == RP_WIRE_BYTES && !read_short_varint(wire, &size))
    return bad_varint(wire, "its length", env);
  if (size > (uint64_t)(wire->end - wire->at))
    return rp_fail(env, RP_INVALID, "it is cut off: %" PRIu64 " bytes are needed, and %td remain",
                   size, wire->end - wire->at);
  field->bytes = (rp_bytes){wire->at, size};
  field->value = field->type == RP_WIRE_BYTES ? 0 : rp_load_bits(wire->at, size);
  wire->at += size;
  return RP_OK;
}

static rp_status read_field(rp_wire *wire, rp_wire_field *field, const rp_env *env) {
  uint64_t tag;
  if (!rp_wire_more(wire)) return rp_fail(env, RP_INVALID, "a field is missing");
  if (!read_short_varint(wire, &tag)) return bad_varint(wire, "a field's tag", env);
  if (tag >> 3 == 0 || tag >> 3 > LARGEST_NUMBER)
    return rp_fail(env, RP_INVALID, "%" PRIu64 " is not a field number", tag >> 3);
  field->number = (uint32_t)(tag >> 3);
  field->type = (rp_wire_type)(tag & 7);
  if (field->type > RP_WIRE_BYTES && field->type != RP_WIRE_FIXED32)
    return rp_fail(env, RP_INVALID, "field %u has the wire type %d, which proto3 never writes",
                   field->number, (int)field->type);
  rp_status status = read_value(wire, field, env);
  return status == RP_OK ? RP_OK : rp_context(env, status, "field %u", field->number);
}

rp_status rp_wire_next(rp_wire *wire, rp_wire_field *field, const rp_env *env) {
  const uint8_t *start = wire->at;
  rp_status status = read_field(wire, field, env);
  field->whole = (rp_bytes){start, (size_t)(wire->at - start)};
  return status == RP_OK ? RP_OK : rp_context(env, status, "byte %td", start - wire->origin);
}

rp_status rp_wire_check_size(uint64_t size, const rp_env *env) {
  if (size <= RP_MAX_MESSAGE_BYTES) return RP_OK;
  return rp_fail(env, RP_LIMIT,
                 "%" PRIu64 " bytes are past the limit of 2 GiB for one protobuf message; a bundle "
                 "has no such limit",
                 size);
}

void rp_wire_put_varint(rp_buffer *out, uint64_t value) {
  uint8_t bytes[RP_MAX_VARINT];
  rp_buffer_add(out, bytes, (size_t)(rp_varint_store(bytes, value) - bytes));
}

void rp_wire_put_tag(rp_buffer *out, uint32_t number, rp_wire_type type) {
  rp_wire_put_varint(out, (uint64_t)number << 3 | type);
}

void rp_wire_put_number(rp_buffer *out, uint32_t number, uint64_t value) {
  rp_wire_put_tag(out, number, RP_WIRE_VARINT);
  rp_wire_put_varint(out, value);
}

void rp_wire_put_header(rp_buffer *out, uint32_t number, uint64_t size) {
  rp_wire_put_tag(out, number, RP_WIRE_BYTES);
  rp_wire_put_varint(out, size);
}

void rp_wire_put_bytes(rp_buffer *out, uint32_t number, rp_bytes bytes) {
  rp_wire_put_header(out, number, bytes.size);
  rp_buffer_add(out, bytes.data, bytes.size);
}

size_t rp_wire_begin(rp_buffer *out, uint32_t number) {
  rp_wire_put_tag(out, number, RP_WIRE_BYTES);
  rp_buffer_add(out, (uint8_t[PADDED]){0}, PADDED);
  return out->size;
}

void rp_wire_end(rp_buffer *out, size_t begun) {
  if (out->status != RP_OK) return;
  size_t size = out->size - begun;
  for (int i = 0; i < PADDED; i++, size >>= 7)
    out->data[begun - PADDED + i] = (char)((size & 0x7f) | (i + 1 < PADDED ? 0x80 : 0));
}
