/* What a field's descriptor says, and what the schemas say beyond it. */
#ifndef RP_CODEC_PROTO_FIELD_H
#define RP_CODEC_PROTO_FIELD_H

#include <protobuf-c/protobuf-c.h>
#include <reprise/shape.h>

#include "codec/proto/wire.h"

/* The wire type of one value. */
rp_wire_type rp_field_wire_type(const ProtobufCFieldDescriptor *field);
/* The bytes of one value in protobuf-c's struct. */
size_t rp_field_size(const ProtobufCFieldDescriptor *field);
/* The element type of a number; an enum counts as an s32. The schemas have no zigzag or fixed
 * integers, and no `string`. */
rp_type rp_field_number_type(const ProtobufCFieldDescriptor *field);
/* Refuses a wire type that `declared` cannot have. `wire` has just read `field`. */
RP_MUST_USE rp_status rp_field_check_type(const ProtobufCFieldDescriptor *declared,
                                          const rp_wire *wire, const rp_wire_field *field,
                                          const rp_env *env);

static inline bool rp_field_is_repeated(const ProtobufCFieldDescriptor *field) {
  return field->label == PROTOBUF_C_LABEL_REPEATED;
}
static inline bool rp_field_in_oneof(const ProtobufCFieldDescriptor *field) {
  return field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;
}
/* Whether setting one of two fields clears the other. */
static inline bool rp_fields_exclude(const ProtobufCFieldDescriptor *a,
                                     const ProtobufCFieldDescriptor *b) {
  return a != b && rp_field_in_oneof(a) && rp_field_in_oneof(b) &&
         a->quantifier_offset == b->quantifier_offset;
}

/* The values that a message's struct holds for a field, side by side, and their number. */
void *rp_field_values(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                      size_t *count);

/* A set of one message type's fields; zeroed, it is empty. */
typedef struct {
  uint64_t words[4]; /* the largest message has under 128 fields */
} rp_field_set;
bool rp_field_set_has(const rp_field_set *set, const ProtobufCMessageDescriptor *type,
                      const ProtobufCFieldDescriptor *field);
/* Adds a field, and returns whether it was there already. */
bool rp_field_set_add(rp_field_set *set, const ProtobufCMessageDescriptor *type,
                      const ProtobufCFieldDescriptor *field);

#endif
