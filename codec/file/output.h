/* A file that appears under its name only once it is whole and on disk. */
#ifndef RP_CODEC_FILE_OUTPUT_H
#define RP_CODEC_FILE_OUTPUT_H

#include <reprise/file.h>

#include "codec/base/env.h"

typedef struct {
  rp_status (*write)(const void *content, rp_sink sink, const rp_env *env);
  const void *content;
  bool binary;
  bool unsynced; /* the caller syncs many files at once */
  uint64_t size; /* about how many bytes it writes, for telling progress */
} rp_producer;

/* A guess at the size of a file that holds so many bytes of values. */
static inline uint64_t rp_written_size(uint64_t content, bool text) {
  return text ? 3 * content : content;
}

/* Writes what `producer` gives to `path`. An error starts with the path. */
RP_MUST_USE rp_status rp_output_write(const char *path, const rp_save_options *how,
                                      rp_producer producer, const rp_env *env);

#endif
