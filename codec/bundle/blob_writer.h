/* Writes the frame of a .rpb file, with each distinct blob once. */
#ifndef RP_CODEC_BUNDLE_BLOB_WRITER_H
#define RP_CODEC_BUNDLE_BLOB_WRITER_H

#include "codec/bundle/bundle.h"
#include "codec/bundle/compress.h"

/* The content of a blob: bytes that last as long as the writer, or an array that is in a file. */
typedef struct {
  rp_bytes bytes;
  rp_source *source;
  const rp_stored_array *array;
} rp_blob_content;

typedef struct {
  rp_storage storage;
  rp_buffer out, frame;
  rp_compressor compressor;
  uint64_t offset;
  RP_LIST(rp_blob) table;
  rp_map by_place, by_hash;
  rp_arena *arena; /* guarded */
  const rp_env *env;
} rp_blob_writer;

/* Writes the header. The writer must not move. */
void rp_blob_writer_start(rp_blob_writer *writer, rp_storage storage, rp_sink sink, rp_arena *arena,
                          const rp_env *env);
/* Gives the index of the blob with this content, and writes it if it is new. */
RP_MUST_USE rp_status rp_blob_writer_add(rp_blob_writer *writer, rp_blob_content content,
                                         uint64_t *index);
/* Writes the table, the manifest and the trailer. */
RP_MUST_USE rp_status rp_blob_writer_finish(rp_blob_writer *writer, rp_bytes manifest);
void rp_blob_writer_free(rp_blob_writer *writer);

#endif
