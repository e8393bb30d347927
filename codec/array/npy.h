/* An npy file in its two parts, for the writers of npy and npz. */
#ifndef RP_CODEC_ARRAY_NPY_H
#define RP_CODEC_ARRAY_NPY_H

#include "codec/array/array.h"

typedef struct {
  char header[128 + 22 * RP_MAX_RANK]; /* a dimension takes up to 19 digits and a separator */
  size_t header_size;                  /* a multiple of 64 */
  rp_bytes data;
  rp_literal *owner; /* of the data; the caller releases it */
} rp_npy_parts;

RP_MUST_USE rp_status rp_npy_split(const rp_literal *array, rp_npy_parts *out, const rp_env *env);

#endif
