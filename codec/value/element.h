/* Elements in memory, inside the library. Memory is little-endian, as every file format here is. */
#ifndef RP_CODEC_VALUE_ELEMENT_H
#define RP_CODEC_VALUE_ELEMENT_H

#include <reprise/shape.h>

#include "codec/value/minifloat.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "reprise needs a little-endian host"
#endif

/* The format of a float type of under 32 bits; NULL for any other type. */
const rp_minifloat *rp_type_minifloat(rp_type type);
/* The type of a complex number's parts; any other type is its own. */
rp_type rp_type_part(rp_type type);

/* From and to `size` bytes, at most 8, at any alignment. */
static inline uint64_t rp_load_bits(const void *from, size_t size) {
  uint64_t bits = 0;
  memcpy(&bits, from, size);
  return bits;
}
static inline void rp_store_bits(void *to, size_t size, uint64_t bits) { memcpy(to, &bits, size); }

/* Whether each pred is 0 or 1, and each element of under eight bits has its high bits zero. */
bool rp_elements_are_clean(rp_type type, const void *data, size_t count);
/* Makes them so. Every reader of foreign bytes ends with this. */
void rp_elements_clean(rp_type type, void *data, size_t count);

#endif
