/* Copying between strided arrays. */
#ifndef RP_CODEC_VALUE_COPY_H
#define RP_CODEC_VALUE_COPY_H

#include "codec/value/shape.h"

/* Copies an array of at most RP_MAX_RANK dimensions, whose elements take `size` bytes. Strides are
 * in bytes; they may be negative, and those of `from` zero. The arrays do not overlap, and need no
 * alignment. An empty array's pointers are not used. */
void rp_copy_strided(void *to, const int64_t *to_strides, const void *from,
                     const int64_t *from_strides, rp_ints dims, size_t size);

/* The same between two compatible array shapes, each in its own layout. */
void rp_copy_array(void *to, const rp_shape *to_shape, const void *from,
                   const rp_shape *from_shape);

/* Finds the layout under which an array of `dims` has these strides, where neighbours in memory are
 * `unit` apart. Returns false if there is none. It is row-major whenever that will do. */
bool rp_layout_from_strides(rp_ints dims, const int64_t *strides, int64_t unit,
                            int64_t *minor_to_major);

#endif
