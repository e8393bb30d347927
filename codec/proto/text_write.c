/* Wire bytes to protobuf text, laid out as protobuf's own printers do. */
#include <math.h>

#include "codec/proto/field.h"
#include "codec/proto/text_format.h"
#include "codec/text/number.h"
#include "codec/value/element.h"

enum { DEEPEST_INDENT = 64 }; /* levels; without a bound, the text is not linear in the input */

typedef struct {
  rp_buffer *out;
  size_t unknown_fields, payloads; /* how many were dropped */
} writer;

static void indent(rp_buffer *out, int depth) {
  for (int i = 0; i < RP_MIN(depth, DEEPEST_INDENT); i++) rp_buffer_add(out, "  ", 2);
}

/* Keeps a NaN's sign, which protobuf's readers do too, but not its payload. */
static uint64_t spellable(rp_type type, const void *value, writer *state) {
  uint64_t bits = rp_load_bits(value, rp_type_size(type));
  if (!isnan(rp_element_real(type, value, 0))) return bits;
  uint64_t sign = (uint64_t)1 << (rp_type_bits(type) - 1);
  uint64_t plain = (bits & sign) | (type == RP_TYPE_F32 ? 0x7fc00000u : 0x7ff8000000000000u);
  state->payloads += bits != plain;
  return plain;
}

static void write_scalar(const ProtobufCFieldDescriptor *field, const void *value, writer *state) {
  if (field->type == PROTOBUF_C_TYPE_BYTES) {
    const ProtobufCBinaryData *bytes = value;
    rp_write_string(state->out, (rp_bytes){bytes->data, bytes->len});
    return;
  }
  rp_type type = rp_field_number_type(field);
  uint64_t bits = rp_type_kind_of(type) == RP_KIND_FLOAT
                      ? spellable(type, value, state)
                      : rp_load_bits(value, rp_field_size(field));
  const ProtobufCEnumValue *named = NULL;
  if (field->type == PROTOBUF_C_TYPE_ENUM)
    named = protobuf_c_enum_descriptor_get_value(field->descriptor, (int32_t)bits);
  if (named)
    rp_buffer_text(state->out, named->name);
  else
    rp_write_number(state->out, type, bits);
}

static void write_message(const ProtobufCMessage *message, int depth, writer *state) {
  rp_buffer *out = state->out;
  state->unknown_fields += message->n_unknown_fields;
  for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
    const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
    size_t count;
    const char *values = rp_field_values(message, field, &count);
    for (size_t k = 0; k < count && out->status == RP_OK; k++) {
      const void *value = values + k * rp_field_size(field);
      indent(out, depth);
      rp_buffer_text(out, field->name);
      if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        rp_buffer_text(out, " {\n");
        write_message(*(ProtobufCMessage *const *)value, depth + 1, state);
        indent(out, depth);
        rp_buffer_text(out, "}\n");
      } else {
        rp_buffer_text(out, ": ");
        write_scalar(field, value, state);
        rp_buffer_text(out, "\n");
      }
    }
  }
}

rp_status rp_pbtxt_write(const ProtobufCMessageDescriptor *type, rp_bytes wire, rp_buffer *out,
                         const rp_env *env) {
  rp_arena arena = rp_arena_make(env);
  writer state = {.out = out};
  ProtobufCMessage *message;
  rp_status status = rp_proto_unpack(type, wire, &arena, &message, env);
  if (status == RP_OK) {
    rp_proto_settle(message);
    write_message(message, 0, &state);
  }
  rp_arena_free(&arena);
  if (state.unknown_fields)
    rp_warn(env, "protobuf text has no spelling for unknown fields: %zu dropped",
            state.unknown_fields);
  if (state.payloads)
    rp_warn(env, "protobuf text has no spelling for NaN payloads: %zu dropped", state.payloads);
  return status;
}
