/* A literal as the framed form of an unoptimized snapshot stores it: the 64-bit length of a
 * ShapeProto, that message, and then each array of the shape, depth first.
 *
 * An array with a dynamic dimension starts with a 32-bit size for each dimension. Its elements
 * follow, up to the bounds, in the layout's order. Preds and elements of 1, 2 or 4 bits are packed,
 * the first one lowest in its byte. */
#ifndef RP_CODEC_FILE_FRAMED_H
#define RP_CODEC_FILE_FRAMED_H

#include <reprise/literal.h>

#include "codec/base/buffer.h"

RP_MUST_USE rp_status rp_framed_literal_read(rp_bytes bytes, rp_literal **out, const rp_env *env);
/* Refuses a literal that holds a token. */
RP_MUST_USE rp_status rp_framed_literal_size(const rp_literal *literal, uint64_t *size,
                                             const rp_env *env);
RP_MUST_USE rp_status rp_framed_literal_write(const rp_literal *literal, rp_buffer *out,
                                              const rp_env *env);

#endif
