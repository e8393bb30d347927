/* The fields of xla.LiteralProto, for its reader and its writer. */
#ifndef RP_CODEC_PROTO_LITERAL_FIELDS_H
#define RP_CODEC_PROTO_LITERAL_FIELDS_H

#include "codec/proto/list.h"
#include "codec/proto/literal_proto.h"

enum { RP_LITERAL_SHAPE = 1, RP_LITERAL_ELEMENTS = 10, RP_LITERAL_SIZES = 34 };

/* The field that holds an array of this type, which is named after it; NULL for a tuple or token.
 */
static inline const ProtobufCFieldDescriptor *rp_literal_values_field(rp_type type) {
#define RP_VALUES_NAME(id, value, name, kind, bits) [value] = #name "s",
  static const char *const names[RP_TYPE_END] = {RP_ELEMENT_TYPES(RP_VALUES_NAME)};
#undef RP_VALUES_NAME
  if (!names[type]) return NULL;
  return protobuf_c_message_descriptor_get_field_by_name(&xla__literal_proto__descriptor,
                                                         names[type]);
}

static inline const ProtobufCFieldDescriptor *rp_literal_field(uint32_t number) {
  return protobuf_c_message_descriptor_get_field(&xla__literal_proto__descriptor, number);
}

#endif
