/* Protobuf's wire format, field by field. */
#ifndef RP_CODEC_PROTO_WIRE_H
#define RP_CODEC_PROTO_WIRE_H

#include "codec/base/buffer.h"

#define RP_MAX_MESSAGE_BYTES INT32_MAX
#define RP_MAX_VARINT 10 /* bytes */

typedef enum {
  RP_WIRE_VARINT = 0,
  RP_WIRE_FIXED64 = 1,
  RP_WIRE_BYTES = 2,
  RP_WIRE_FIXED32 = 5
} rp_wire_type;

typedef struct {
  uint32_t number;
  rp_wire_type type;
  uint64_t value; /* of a varint or a fixed field */
  rp_bytes bytes; /* the value as it lies in the input, without tag or length */
  rp_bytes whole; /* the same with them */
} rp_wire_field;

/* A place in a message. Errors count bytes from `origin`. */
typedef struct {
  const uint8_t *at, *end, *origin;
} rp_wire;

static inline rp_wire rp_wire_open(rp_bytes message) {
  const uint8_t *start = message.size ? message.data : (const void *)"";
  return (rp_wire){start, start + message.size, start};
}
/* A reader of `part`, which lies within the input of `outer`. */
static inline rp_wire rp_wire_enter(const rp_wire *outer, rp_bytes part) {
  return (rp_wire){part.data, (const uint8_t *)part.data + part.size, outer->origin};
}
static inline bool rp_wire_more(const rp_wire *wire) { return wire->at < wire->end; }

/* Returns false if the varint is cut off or longer than RP_MAX_VARINT. */
bool rp_wire_varint(rp_wire *wire, uint64_t *value);
/* Reads one field. An error gives the byte and the cause. */
RP_MUST_USE rp_status rp_wire_next(rp_wire *wire, rp_wire_field *field, const rp_env *env);
/* Refuses, by name, a size past RP_MAX_MESSAGE_BYTES. */
RP_MUST_USE rp_status rp_wire_check_size(uint64_t size, const rp_env *env);

static inline size_t rp_varint_size(uint64_t value) {
  return (size_t)((63 - __builtin_clzll(value | 1)) * 9 + 73) / 64;
}
/* The size of a length-delimited field, with its tag and length. */
static inline uint64_t rp_wire_field_size(uint32_t number, uint64_t size) {
  return rp_varint_size((uint64_t)number << 3) + rp_varint_size(size) + size;
}
/* Stores at most RP_MAX_VARINT bytes, and returns their end. */
static inline uint8_t *rp_varint_store(uint8_t *to, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = (uint8_t)(value | 0x80);
  *to++ = (uint8_t)value;
  return to;
}

void rp_wire_put_varint(rp_buffer *out, uint64_t value);
void rp_wire_put_tag(rp_buffer *out, uint32_t number, rp_wire_type type);
/* A whole varint field. */
void rp_wire_put_number(rp_buffer *out, uint32_t number, uint64_t value);
/* The tag and length of a field whose `size` bytes the caller adds next. */
void rp_wire_put_header(rp_buffer *out, uint32_t number, uint64_t size);
/* A whole length-delimited field. */
void rp_wire_put_bytes(rp_buffer *out, uint32_t number, rp_bytes bytes);

/* Brackets a length-delimited field of a size not yet known, in a buffer that has no sink. The
 * length is padded to five bytes, which every reader accepts but which is not canonical. */
size_t rp_wire_begin(rp_buffer *out, uint32_t number);
void rp_wire_end(rp_buffer *out, size_t begun);

#endif
