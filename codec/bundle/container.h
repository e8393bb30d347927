/* The frame of a .rpb file: header, blobs, blob table, manifest, trailer (docs/bundle.md).
 * Nothing here allocates. */
#ifndef RP_CODEC_BUNDLE_CONTAINER_H
#define RP_CODEC_BUNDLE_CONTAINER_H

#include "codec/base/env.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Bundles are used in place, which takes a little-endian host."
#endif

#define RP_BUNDLE_MAGIC "\x89RPB\r\n\x1a\n"
enum { RP_BUNDLE_MAGIC_SIZE = 8, RP_BUNDLE_VERSION = 1, RP_BLOB_ALIGNMENT = 64 };

typedef struct {
  char magic[RP_BUNDLE_MAGIC_SIZE];
  uint32_t version;
  char zeros[52];
} rp_container_header;

/* A row of the blob table. A blob is a zstd frame if it is stored in fewer bytes than it has. */
typedef struct {
  uint64_t offset, stored_size, size, checksum;
} rp_blob;

typedef struct {
  uint64_t blob_count, manifest_size;
  uint64_t checksum; /* from the start of the blob table up to this field */
  char magic[RP_BUNDLE_MAGIC_SIZE];
} rp_container_trailer;

typedef struct {
  rp_bytes file, manifest;
  const char *table;
  uint64_t blob_count;
} rp_container;

static inline bool rp_blob_is_raw(rp_blob blob) { return blob.stored_size == blob.size; }
/* The zero bytes that follow a blob. */
static inline size_t rp_blob_padding(uint64_t stored_size) {
  return (size_t)(-stored_size % RP_BLOB_ALIGNMENT);
}

/* Checks all of a file but its blobs' bytes, which it does not touch. */
RP_MUST_USE rp_status rp_container_open(rp_bytes file, rp_container *out, rp_error *err);
RP_MUST_USE rp_status rp_container_blob(const rp_container *container, uint64_t index, rp_blob *out,
                                        rp_error *err);
/* Checks the stored bytes and the padding of one blob of an opened container, or of all. */
RP_MUST_USE rp_status rp_blob_check(rp_bytes file, rp_blob blob, rp_error *err);
RP_MUST_USE rp_status rp_container_check(const rp_container *container, rp_error *err);

#endif
