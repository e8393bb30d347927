#include "codec/proto/field.h"

rp_type rp_field_number_type(const ProtobufCFieldDescriptor *field) {
  switch (field->type) {
  case PROTOBUF_C_TYPE_BOOL: return RP_TYPE_PRED;
  case PROTOBUF_C_TYPE_ENUM:
  case PROTOBUF_C_TYPE_INT32: return RP_TYPE_S32;
  case PROTOBUF_C_TYPE_INT64: return RP_TYPE_S64;
  case PROTOBUF_C_TYPE_UINT32: return RP_TYPE_U32;
  case PROTOBUF_C_TYPE_UINT64: return RP_TYPE_U64;
  case PROTOBUF_C_TYPE_FLOAT: return RP_TYPE_F32;
  case PROTOBUF_C_TYPE_DOUBLE: return RP_TYPE_F64;
  default: return RP_TYPE_INVALID;
  }
}

rp_wire_type rp_field_wire_type(const ProtobufCFieldDescriptor *field) {
  if (field->type == PROTOBUF_C_TYPE_FLOAT) return RP_WIRE_FIXED32;
  if (field->type == PROTOBUF_C_TYPE_DOUBLE) return RP_WIRE_FIXED64;
  return rp_field_number_type(field) == RP_TYPE_INVALID ? RP_WIRE_BYTES : RP_WIRE_VARINT;
}

size_t rp_field_size(const ProtobufCFieldDescriptor *field) {
  if (field->type == PROTOBUF_C_TYPE_MESSAGE) return sizeof(ProtobufCMessage *);
  if (field->type == PROTOBUF_C_TYPE_BYTES) return sizeof(ProtobufCBinaryData);
  if (field->type == PROTOBUF_C_TYPE_BOOL) return sizeof(protobuf_c_boolean);
  return rp_type_size(rp_field_number_type(field));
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

bool rp_field_set_has(const rp_field_set *set, const ProtobufCMessageDescriptor *type,
                      const ProtobufCFieldDescriptor *field) {
  size_t index = (size_t)(field - type->fields);
  return set->words[index / 64] >> index % 64 & 1;
}

bool rp_field_set_add(rp_field_set *set, const ProtobufCMessageDescriptor *type,
                      const ProtobufCFieldDescriptor *field) {
  size_t index = (size_t)(field - type->fields);
  bool was_there = rp_field_set_has(set, type, field);
  set->words[index / 64] |= (uint64_t)1 << index % 64;
  return was_there;
}
