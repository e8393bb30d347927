#include "codec/proto/list.h"

#include "codec/value/element.h"

#define INLINE static inline __attribute__((always_inline))
#define MORE_BITS 0x8080808080808080u /* each says that a varint goes on */

enum { BLOCK = 64 /* bytes whose varints are found at once */, SLACK = 16 /* read past them */ };

static bool is_varint(const ProtobufCFieldDescriptor *field) {
  return rp_field_wire_type(field) == RP_WIRE_VARINT;
}

size_t rp_list_item_size(const ProtobufCFieldDescriptor *field) {
  bool bytes = field->type == PROTOBUF_C_TYPE_BOOL || field->type == PROTOBUF_C_TYPE_BYTES;
  return bytes ? 1 : rp_field_size(field);
}

/* Bit i is set if a varint ends at byte i of the block. */
INLINE uint64_t find_ends(const uint8_t *block) {
  uint64_t ends = 0;
#pragma GCC unroll 8
  for (int i = 0; i < BLOCK; i += 8)
    ends |= (~rp_load_bits(block + i, 8) & MORE_BITS) * 0x0002040810204081u >> 56 << i;
  return ends;
}

/* Closes up the groups of seven bits in a varint's first eight bytes. */
INLINE uint64_t squeeze(uint64_t word) {
  word = (word & 0x007f007f007f007fu) | (word & 0x7f007f007f007f00u) >> 1;
  word = (word & 0x00003fff00003fffu) | (word & 0x3fff00003fff0000u) >> 2;
  return (word & 0x000000000fffffffu) | (word & 0x0fffffff00000000u) >> 4;
}

INLINE uint64_t decode(const uint8_t *from, int length, size_t size) {
  uint64_t word = rp_load_bits(from, 8), stops = ~word & MORE_BITS;
  uint64_t value = squeeze(word & (stops ^ (stops - 1)));
  if (size == 4) return value;
  uint64_t top = (from[8] & 0x7fu & -(length > 8)) | (from[9] & (length > 9)) << 7;
  return value | top << 56;
}

INLINE void store_item(uint8_t *to, size_t index, uint64_t value, size_t size) {
  rp_store_bits(to + index * size, size, size == 1 ? value != 0 : value);
}

/* Lengths that vary defeat the branch predictor, so the ends of all varints in a block are found
 * first, and each is then decoded with no branch. Stops near the end of the input or the output,
 * or before a block with a fault. Returns the number of items stored. */
INLINE size_t read_blocks(rp_wire *wire, uint8_t *to, size_t capacity, size_t size) {
  const uint8_t *block = wire->at;
  size_t count = 0;
  while (wire->end - block >= BLOCK + SLACK && capacity - count >= BLOCK) {
    uint64_t ends = find_ends(block), run = ~ends & ~ends >> 1;
    run &= run >> 2;
    if (run & run >> 4 & run >> 6) break; /* ten bytes in a row that all go on */
    int start = 0;
    if (ends == UINT64_MAX) {
      for (; start < BLOCK; start++) store_item(to, count++, block[start], size);
    } else {
      for (; ends; ends &= ends - 1) {
        int next = __builtin_ctzll(ends) + 1;
        store_item(to, count++, decode(block + start, next - start, size), size);
        start = next;
      }
    }
    block += start;
  }
  wire->at = block;
  return count;
}

static rp_status read_varints(rp_bytes run, uint8_t *to, size_t capacity, size_t size,
                              size_t *count, const rp_env *env) {
  rp_wire wire = rp_wire_open(run);
  size_t index = size == 1   ? read_blocks(&wire, to, capacity, 1)
                 : size == 4 ? read_blocks(&wire, to, capacity, 4)
                             : read_blocks(&wire, to, capacity, 8);
  for (uint64_t value; rp_wire_more(&wire); index++) {
    if (!rp_wire_varint(&wire, &value))
      return rp_fail(env, RP_INVALID, "number %zu of the list is %s", index,
                     rp_wire_more(&wire) ? "too long" : "cut off");
    if (index < capacity) store_item(to, index, value, size);
  }
  *count = index;
  return RP_OK;
}

rp_status rp_list_read(const ProtobufCFieldDescriptor *field, rp_bytes run, void *to,
                       size_t capacity, size_t *count, const rp_env *env) {
  size_t size = rp_list_item_size(field);
  *count = 0;
  if (is_varint(field)) return read_varints(run, to, capacity, size, count, env);
  if (run.size % size)
    return rp_fail(env, RP_INVALID, "%zu bytes are not a list of %zu-byte numbers", run.size, size);
  *count = run.size / size;
  if (*count && capacity) memcpy(to, run.data, RP_MIN(*count, capacity) * size);
  return RP_OK;
}

rp_status rp_list_count(const ProtobufCFieldDescriptor *field, rp_bytes run, size_t *count,
                        const rp_env *env) {
  return rp_list_read(field, run, NULL, 0, count, env);
}

/* The 64 bits that stand for an item on the wire: a negative int32 is extended. */
INLINE uint64_t load_item(ProtobufCType type, const void *items, size_t index) {
  if (type == PROTOBUF_C_TYPE_BOOL) return ((const uint8_t *)items)[index];
  if (type == PROTOBUF_C_TYPE_UINT32) return ((const uint32_t *)items)[index];
  if (type == PROTOBUF_C_TYPE_INT32) return (uint64_t)((const int32_t *)items)[index];
  return ((const uint64_t *)items)[index];
}

uint64_t rp_list_size(const ProtobufCFieldDescriptor *field, const void *items, size_t count) {
  if (!is_varint(field)) return count * rp_list_item_size(field);
  uint64_t size = 0;
  for (size_t i = 0; i < count; i++) size += rp_varint_size(load_item(field->type, items, i));
  return size;
}

/* rp_varint_store with no branch. It may touch all RP_MAX_VARINT bytes. */
INLINE uint8_t *encode(uint8_t *to, uint64_t value) {
  size_t length = rp_varint_size(value);
  uint64_t word = (value & 0x000000000fffffffu) | (value & 0x00fffffff0000000u) << 4;
  word = (word & 0x00003fff00003fffu) | (word & 0x0fffc0000fffc000u) << 2;
  word = (word & 0x007f007f007f007fu) | (word & 0x3f803f803f803f80u) << 1;
  rp_store_bits(to, 8, word | MORE_BITS);
  to[8] = (uint8_t)(value >> 56 | 0x80);
  to[9] = 1;
  to[length - 1] &= 0x7f;
  return to + length;
}

void rp_list_write(rp_buffer *out, const ProtobufCFieldDescriptor *field, const void *items,
                   size_t count) {
  if (!is_varint(field)) {
    rp_buffer_add(out, items, count * rp_list_item_size(field));
    return;
  }
  uint8_t piece[1024];
  ProtobufCType type = field->type;
  for (size_t i = 0; i < count && out->status == RP_OK;) {
    uint8_t *end = piece;
    for (size_t stop = RP_MIN(count, i + sizeof piece / RP_MAX_VARINT); i < stop; i++)
      end = encode(end, load_item(type, items, i));
    rp_buffer_add(out, piece, (size_t)(end - piece));
  }
}
