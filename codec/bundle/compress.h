/* zstd frames, with all of zstd's memory taken from the caller's allocator. */
#ifndef RP_CODEC_BUNDLE_COMPRESS_H
#define RP_CODEC_BUNDLE_COMPRESS_H

#include "codec/base/env.h"

/* Zeroed, it is ready. It must not move once used. */
typedef struct {
  struct ZSTD_CCtx_s *context;
  rp_allocator allocator;
  char *piece;
} rp_compressor;

/* Passes one frame to `sink`. The same bytes give the same frame under one version of zstd. */
RP_MUST_USE rp_status rp_compress(rp_compressor *compressor, rp_bytes content, rp_sink sink,
                                  const rp_env *env);
void rp_compressor_free(rp_compressor *compressor);

/* Checks, with no allocation, that `frame` is one zstd frame that claims exactly `size` bytes. */
RP_MUST_USE rp_status rp_frame_check(rp_bytes frame, uint64_t size, const rp_env *env);
/* Expands a frame that has passed that check. */
RP_MUST_USE rp_status rp_decompress(rp_bytes frame, void *content, size_t size, const rp_env *env);

#endif
