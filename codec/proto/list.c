#include "codec/proto/list.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "codec/value/element.h"

#define INLINE static inline __attribute__((always_inline))
#define MORE_BITS 0x8080808080808080u /* each says that a varint goes on */

enum {
  BLOCK = 64, /* bytes whose varints are found at once */
  SLACK = 16, /* bytes that may be read past a block */
  ROUND = 6,  /* varints that are gathered with no branch between */
  BATCH = 192 /* varints that are decoded at once */
};

static bool is_varint(const ProtobufCFieldDescriptor *field) {
  return rp_field_wire_type(field) == RP_WIRE_VARINT;
}

size_t rp_list_item_size(const ProtobufCFieldDescriptor *field) {
  bool bytes = field->type == PROTOBUF_C_TYPE_BOOL || field->type == PROTOBUF_C_TYPE_BYTES;
  return bytes ? 1 : rp_field_size(field);
}

/* Bit i is set if a varint goes on after byte i of the block. */
INLINE uint64_t find_more(const uint8_t *block) {
  uint64_t more = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (int i = 0; i < BLOCK; i += 16)
    more |= (uint64_t)_mm_movemask_epi8(_mm_loadu_si128((const __m128i *)(block + i))) << i;
#else
#pragma GCC unroll 8
  for (int i = 0; i < BLOCK; i += 8)
    more |= (rp_load_bits(block + i, 8) & MORE_BITS) * 0x0002040810204081u >> 56 << i;
#endif
  return more;
}

/* The builtin is a call on x86-64 without POPCNT. */
INLINE size_t count_bits(uint64_t bits) {
  bits -= bits >> 1 & 0x5555555555555555u;
  bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
  return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56;
}

/* Lengths that vary defeat the branch predictor. So the starts of many varints are found first,
 * from their blocks' top bits, and all are then decoded with no branch. */
typedef struct {
  uint64_t words[BATCH + BLOCK + ROUND]; /* each varint's first eight bytes */
  uint16_t tops[BATCH + BLOCK + ROUND];  /* and the two after them */
  size_t count;
} batch;

/* Going on past the last start, to a whole round, makes the number of rounds easy to predict. */
INLINE void gather(batch *found, const uint8_t *block, uint64_t starts, size_t size) {
  size_t count = found->count;
  found->count += count_bits(starts);
  for (; starts; count += ROUND) {
#pragma GCC unroll 6
    for (size_t i = 0; i < ROUND; i++) {
      const uint8_t *start = block + (unsigned)__builtin_ctzll(starts | (uint64_t)1 << 63);
      found->words[count + i] = rp_load_bits(start, 8);
      if (size != 4) found->tops[count + i] = (uint16_t)rp_load_bits(start + 8, 2);
      starts &= starts - 1;
    }
  }
}

/* Stops early near the end of the input, or where ten bytes in a row go on. The last varint found
 * may end in a block not yet seen, so it is left to be read again. */
INLINE void fill(batch *found, rp_wire *wire, size_t size) {
  const uint8_t *last = wire->at;
  uint64_t starts_first = 1;
  found->count = 0;
  for (const uint8_t *block = last; found->count < BATCH && wire->end - block >= BLOCK + SLACK;
       block += BLOCK) {
    uint64_t more = find_more(block), run = more & more >> 1;
    run &= run >> 2;
    if (run & run >> 4 & run >> 6) break;
    if (((block + __builtin_ctzll(~more) - last) & (int64_t)(starts_first - 1)) >= RP_MAX_VARINT)
      break;
    uint64_t starts = ~more << 1 | starts_first;
    gather(found, block, starts, size);
    last = block + 63 - __builtin_clzll(starts);
    starts_first = ~more >> 63;
  }
  wire->at = last;
  found->count -= found->count > 0;
}

INLINE void store_item(uint8_t *to, size_t index, uint64_t value, size_t size) {
  rp_store_bits(to + index * size, size, size == 1 ? value != 0 : value);
}

/* Each of the two decoders cuts a word after its varint's last byte, and closes up the groups of
 * seven bits. This one keeps 32 bits, of four varints at once. */
INLINE void decode_narrow(const batch *found, size_t first, uint8_t *to) {
  typedef uint32_t lanes __attribute__((vector_size(16)));
  lanes a, b;
  memcpy(&a, &found->words[first], sizeof a);
  memcpy(&b, &found->words[first + 2], sizeof b);
  lanes word = {a[0], a[2], b[0], b[2]}, fifth = {a[1], a[3], b[1], b[3]};
  lanes stops = ~word & (uint32_t)MORE_BITS;
  word &= stops ^ (stops - 1);
  word = (word & 0x007f007f) | (word & 0x7f007f00) >> 1;
  word = (word & 0x00003fff) | (word & 0x3fff0000) >> 2 | (fifth << 28 & (lanes)(stops == 0));
  memcpy(to, &word, sizeof word);
}

INLINE uint64_t decode_wide(const batch *found, size_t index) {
  uint64_t word = found->words[index], stops = ~word & MORE_BITS;
  uint64_t top = found->tops[index] & -(uint64_t)(stops == 0);
  word &= stops ^ (stops - 1);
  word = (word & 0x007f007f007f007fu) | (word & 0x7f007f007f007f00u) >> 1;
  word = (word & 0x00003fff00003fffu) | (word & 0x3fff00003fff0000u) >> 2;
  word = (word & 0x000000000fffffffu) | (word & 0x0fffffff00000000u) >> 4;
  return word | (top & (top >> 1 | 0x7f)) << 56;
}

/* Returns the number of items stored, which may be short of all. A few more may be written over. */
INLINE size_t read_batches(rp_wire *wire, uint8_t *restrict to, size_t capacity, size_t size) {
  size_t count = 0;
  while (capacity - count >= BATCH + BLOCK + ROUND && wire->end - wire->at >= BLOCK) {
    if (find_more(wire->at) == 0) {
      uint8_t bytes[BLOCK];
      memcpy(bytes, wire->at, BLOCK);
      for (size_t i = 0; i < BLOCK; i++) store_item(to, count + i, bytes[i], size);
      wire->at += BLOCK;
      count += BLOCK;
      continue;
    }
    batch found;
    fill(&found, wire, size);
    if (found.count == 0) break;
    for (size_t i = 0; size == 4 && i < found.count; i += 4)
      decode_narrow(&found, i, to + (count + i) * size);
    for (size_t i = 0; size != 4 && i < found.count; i++)
      store_item(to, count + i, decode_wide(&found, i), size);
    count += found.count;
  }
  return count;
}

static rp_status read_varints(rp_bytes run, uint8_t *to, size_t capacity, size_t size,
                              size_t *count, const rp_env *env) {
  rp_wire wire = rp_wire_open(run);
  size_t index = size == 1   ? read_batches(&wire, to, capacity, 1)
                 : size == 4 ? read_batches(&wire, to, capacity, 4)
                             : read_batches(&wire, to, capacity, 8);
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
