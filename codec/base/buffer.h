/* Bytes or text, built up in memory or passed on to a sink. A failure sticks: append freely, and
 * check once, with rp_buffer_finish. */
#ifndef RP_CODEC_BASE_BUFFER_H
#define RP_CODEC_BASE_BUFFER_H

#include "codec/base/env.h"

typedef struct {
  char *data; /* followed by a NUL; NULL while nothing was added */
  size_t size, capacity;
  rp_allocator allocator;
  rp_sink sink;
  rp_status status;
} rp_buffer;

/* A buffer that keeps all that is added. */
rp_buffer rp_buffer_make(const rp_env *env);
/* A buffer that passes what is added to `sink`, in large pieces. */
rp_buffer rp_buffer_to_sink(rp_sink sink, const rp_env *env);
/* A sink that adds to `buffer`. */
rp_sink rp_buffer_as_sink(rp_buffer *buffer);

void rp_buffer_add(rp_buffer *buffer, const void *data, size_t size);
void rp_buffer_text(rp_buffer *buffer, const char *text);
RP_PRINTF(2, 3) void rp_buffer_format(rp_buffer *buffer, const char *format, ...);

/* Flushes to the sink, if there is one, and reports the first failure. */
RP_MUST_USE rp_status rp_buffer_finish(rp_buffer *buffer, const rp_env *env);
void rp_buffer_free(rp_buffer *buffer);

#endif
