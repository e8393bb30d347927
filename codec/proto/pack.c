/* Building messages, and writing them as their proto3 originals would be written. */
#include "codec/proto/field.h"
#include "codec/proto/message.h"
#include "codec/value/element.h"
#include "schema/xla_data.pb-c.h"
#include "schema/xla_hlo.pb-c.h"

void *rp_proto_new(rp_arena *arena, const ProtobufCMessageDescriptor *type) {
  ProtobufCMessage *message = rp_arena_alloc(arena, 1, type->sizeof_message);
  if (message) protobuf_c_message_init(type, message);
  return message;
}

/* The schemas mark these two with comments, which descriptors do not carry. */
static bool is_map_entry(const ProtobufCMessageDescriptor *type) {
  return type == &xla__frontend_attributes__map_entry__descriptor ||
         type == &xla__hlo_schedule_proto__sequences_entry__descriptor;
}

static bool has_presence(const ProtobufCMessageDescriptor *type,
                         const ProtobufCFieldDescriptor *field) {
  return type == &xla__hlo_module_proto__descriptor &&
         field->offset == offsetof(Xla__HloModuleProto, pjrt_id);
}

static void settle_scalar(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field) {
  const void *value = (char *)message + field->offset;
  protobuf_c_boolean *flag = (protobuf_c_boolean *)((char *)message + field->quantifier_offset);
  bool zero = field->type == PROTOBUF_C_TYPE_BYTES ? ((const ProtobufCBinaryData *)value)->len == 0
                                                   : rp_load_bits(value, rp_field_size(field)) == 0;
  *flag = !zero || is_map_entry(message->descriptor) ||
          (*flag && has_presence(message->descriptor, field));
}

void rp_proto_settle(ProtobufCMessage *message) {
  const ProtobufCMessageDescriptor *type = message->descriptor;
  for (unsigned i = 0; i < type->n_fields; i++) {
    const ProtobufCFieldDescriptor *field = &type->fields[i];
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
      size_t count;
      ProtobufCMessage **children = rp_field_values(message, field, &count);
      for (size_t k = 0; k < count; k++) rp_proto_settle(children[k]);
    } else if (!rp_field_is_repeated(field) && !rp_field_in_oneof(field)) {
      settle_scalar(message, field);
    }
  }
}

typedef struct {
  ProtobufCBuffer base;
  rp_buffer *out;
} appender;

static void append(ProtobufCBuffer *base, size_t size, const uint8_t *data) {
  rp_buffer_add(((appender *)base)->out, data, size);
}

rp_status rp_proto_pack(ProtobufCMessage *message, rp_buffer *out, const rp_env *env) {
  rp_proto_settle(message);
  RP_TRY(rp_wire_check_size(protobuf_c_message_get_packed_size(message), env));
  protobuf_c_message_pack_to_buffer(message, &(appender){{append}, out}.base);
  return RP_OK;
}

rp_status rp_proto_write(ProtobufCMessage *message, rp_sink sink, const rp_env *env) {
  rp_buffer out = rp_buffer_to_sink(sink, env);
  rp_status status = rp_proto_pack(message, &out, env);
  if (status == RP_OK) status = rp_buffer_finish(&out, env);
  rp_buffer_free(&out);
  return status;
}

rp_status rp_proto_canonicalize(const ProtobufCMessageDescriptor *type, rp_bytes bytes,
                                rp_buffer *out, const rp_env *env) {
  rp_arena arena = rp_arena_make(env);
  ProtobufCMessage *message;
  rp_status status = rp_proto_unpack(type, bytes, &arena, &message, env);
  if (status == RP_OK) status = rp_proto_pack(message, out, env);
  rp_arena_free(&arena);
  return status;
}

/* protobuf-c keeps an unknown field as its tag and all the bytes after that. */
rp_bytes rp_proto_unknown_fields(const ProtobufCMessage *message, rp_arena *arena) {
  size_t room = 0;
  for (unsigned i = 0; i < message->n_unknown_fields; i++)
    room += RP_MAX_VARINT + message->unknown_fields[i].len;
  uint8_t *start = RP_NEW(arena, uint8_t, room), *end = start;
  for (unsigned i = 0; i < message->n_unknown_fields; i++) {
    const ProtobufCMessageUnknownField *field = &message->unknown_fields[i];
    end = rp_varint_store(end, (uint64_t)field->tag << 3 | field->wire_type);
    memcpy(end, field->data, field->len);
    end += field->len;
  }
  return (rp_bytes){start, (size_t)(end - start)};
}

rp_status rp_proto_set_unknown_fields(ProtobufCMessage *message, rp_bytes fields, rp_arena *arena,
                                      const rp_env *env) {
  RP_LIST(ProtobufCMessageUnknownField) list = {0};
  for (rp_wire wire = rp_wire_open(fields); rp_wire_more(&wire);) {
    const uint8_t *value = wire.at;
    rp_wire_field field;
    RP_TRY(rp_context(env, rp_wire_next(&wire, &field, env), "unknown_fields"));
    if (protobuf_c_message_descriptor_get_field(message->descriptor, field.number))
      return rp_fail(env, RP_INVALID, "unknown_fields holds the known field %u", field.number);
    while (*value++ >= 0x80) continue;
    RP_PUSH(arena, list,
            (ProtobufCMessageUnknownField){field.number, (ProtobufCWireType)field.type,
                                           (size_t)(wire.at - value), (uint8_t *)value});
  }
  message->unknown_fields = list.at;
  message->n_unknown_fields = (unsigned)list.count;
  return RP_OK;
}
