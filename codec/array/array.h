/* Files of plain arrays: npy, npz and safetensors.
 *
 * A reader's `owner` is any literal that keeps `bytes` alive, such as one that borrows a mapping.
 * Arrays then point into `bytes` and retain it, wherever they can; with NULL they are copied.
 * A writer adds to `out` straight from the arrays' memory, and leaves failures of `out` in it. What
 * a format cannot hold is refused, as RP_INVALID, before anything is added. */
#ifndef RP_CODEC_ARRAY_ARRAY_H
#define RP_CODEC_ARRAY_ARRAY_H

#include "codec/base/buffer.h"
#include "codec/value/literal.h"

typedef struct {
  const char *name;
  const rp_literal *array;
} rp_named_array;

/* Is given a file's arrays in their order. Names differ from each other, but may be empty and hold
 * any byte. Both are borrowed for the call. A failure stops the reader. */
typedef struct {
  rp_status (*take)(void *context, const char *name, rp_literal *array);
  void *context;
} rp_array_taker;

/* Whether a file starts as one of this format does. */
bool rp_npy_recognize(rp_bytes bytes);
bool rp_npz_recognize(rp_bytes bytes);
bool rp_safetensors_recognize(rp_bytes bytes);

/* NumPy stores the types that it lacks, such as bf16, as anonymous items. `type` is the type of
 * those; if it is RP_TYPE_INVALID they are refused. Writing them warns. */
RP_MUST_USE rp_status rp_npy_read(rp_bytes bytes, rp_type type, const rp_literal *owner,
                                  rp_literal **out, const rp_env *env);
RP_MUST_USE rp_status rp_npy_write(const rp_literal *array, rp_buffer *out, const rp_env *env);

RP_MUST_USE rp_status rp_npz_read(rp_bytes bytes, rp_type type, const rp_literal *owner,
                                  rp_array_taker taker, const rp_env *env);
/* Stores the arrays uncompressed and 64-byte aligned, so that they can be used where they lie. */
RP_MUST_USE rp_status rp_npz_write(const rp_named_array *arrays, size_t count, rp_buffer *out,
                                   const rp_env *env);

/* Warns if it drops the file's metadata. */
RP_MUST_USE rp_status rp_safetensors_read(rp_bytes bytes, const rp_literal *owner,
                                          rp_array_taker taker, const rp_env *env);
RP_MUST_USE rp_status rp_safetensors_write(const rp_named_array *arrays, size_t count,
                                           rp_buffer *out, const rp_env *env);

#endif
