#include "codec/proto/field.h"

rp_wire_type rp_field_wire_type(const ProtobufCFieldDescriptor *field) {
  switch (field->type) {
  case PROTOBUF_C_TYPE_FLOAT:
  case PROTOBUF_C_TYPE_FIXED32:
  case PROTOBUF_C_TYPE_SFIXED32: return RP_WIRE_FIXED32;
  case PROTOBUF_C_TYPE_DOUBLE:
  case PROTOBUF_C_TYPE_FIXED64:
  case PROTOBUF_C_TYPE_SFIXED64: return RP_WIRE_FIXED64;
  case PROTOBUF_C_TYPE_STRING:
  case PROTOBUF_C_TYPE_BYTES:
  case PROTOBUF_C_TYPE_MESSAGE: return RP_WIRE_BYTES;
  default: return RP_WIRE_VARINT;
  }
}

size_t rp_field_size(const ProtobufCFieldDescriptor *field) {
  switch (field->type) {
  case PROTOBUF_C_TYPE_BYTES: return sizeof(ProtobufCBinaryData);
  case PROTOBUF_C_TYPE_STRING:
  case PROTOBUF_C_TYPE_MESSAGE: return sizeof(void *);
  case PROTOBUF_C_TYPE_INT64:
  case PROTOBUF_C_TYPE_SINT64:
  case PROTOBUF_C_TYPE_UINT64: return 8;
  default: return rp_field_wire_type(field) == RP_WIRE_FIXED64 ? 8 : 4;
  }
}

rp_status rp_field_check_type(const ProtobufCFieldDescriptor *declared, const rp_wire *wire,
                              const rp_wire_field *field, const rp_env *env) {
  static const char *const holds[] = {[RP_WIRE_VARINT] = "a varint",
                                      [RP_WIRE_FIXED64] = "64 bits",
                                      [RP_WIRE_BYTES] = "bytes",
                                      [RP_WIRE_FIXED32] = "32 bits"};
  rp_wire_type wanted = rp_field_wire_type(declared);
  if (field->type == wanted || (field->type == RP_WIRE_BYTES && rp_field_is_repeated(declared)))
    return RP_OK;
  return rp_fail(env, RP_INVALID, "byte %td: field %u (%s) holds %s instead of %s",
                 (const uint8_t *)field->whole.data - wire->origin, field->number, declared->name,
                 holds[field->type], holds[wanted]);
}

void *rp_field_values(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                      size_t *count) {
  char *member = (char *)message + field->offset;
  const char *quantifier = (const char *)message + field->quantifier_offset;
  if (rp_field_is_repeated(field)) {
    *count = *(const size_t *)quantifier;
    return *(void **)member;
  }
  if (rp_field_in_oneof(field))
    *count = *(const uint32_t *)quantifier == field->id;
  else
    *count = field->type == PROTOBUF_C_TYPE_MESSAGE || *(const protobuf_c_boolean *)quantifier;
  if (*count && field->type == PROTOBUF_C_TYPE_MESSAGE && !*(void **)member) *count = 0;
  return member;
}

bool rp_field_set_add(rp_field_set *set, const ProtobufCMessageDescriptor *type,
                      const ProtobufCFieldDescriptor *field) {
  size_t index = (size_t)(field - type->fields);
  uint64_t *word = &set->words[index / 64 % RP_COUNT(set->words)], bit = (uint64_t)1 << index % 64;
  bool was_there = *word & bit;
  *word |= bit;
  return was_there;
}
