#include <zlib.h>

#include "codec/array/zip.h"

enum {
  VERSION = 45, /* the first with zip64 */
  UTF8_NAMES = 1 << 11,
  FIRST_DAY = 1 << 5 | 1, /* 1 January 1980, in place of the date */
  EXTRA_PADDING = 0xd935, /* an alignment, and zeros up to it */
  PADDING_SIZE = 6
};

static void put(rp_buffer *out, size_t size, uint64_t value) { rp_buffer_add(out, &value, size); }

/* The fields that a member's header shares with its entry in the directory. Sizes and offsets
 * always go in zip64 fields, so that a large archive is written as a small one is. */
static void put_shared(rp_buffer *out, uint32_t crc, size_t name_size, size_t extras_size) {
  put(out, 2, VERSION);
  put(out, 2, UTF8_NAMES);
  put(out, 4, 0); /* stored, at midnight */
  put(out, 2, FIRST_DAY);
  put(out, 4, crc);
  put(out, 8, UINT64_MAX); /* both sizes */
  put(out, 2, name_size);
  put(out, 2, extras_size);
}

static void put_extra(rp_buffer *out, const uint64_t *numbers, size_t count) {
  put(out, 2, RP_ZIP_EXTRA64);
  put(out, 2, 8 * count);
  rp_buffer_add(out, numbers, 8 * count);
}

void rp_zip_add(rp_zip_writer *zip, rp_bytes name, rp_bytes head, rp_bytes body) {
  uint32_t crc = (uint32_t)crc32_z(crc32_z(0, head.data, head.size), body.data, body.size);
  uint64_t size = head.size + body.size, numbers[] = {size, size, zip->offset};

  rp_buffer *directory = &zip->directory;
  put(directory, 4, RP_ZIP_CENTRAL);
  put(directory, 2, VERSION);
  put_shared(directory, crc, name.size, 4 + 3 * 8);
  put(directory, 6, 0); /* no comment, the first disk, and no attributes */
  put(directory, 4, 0);
  put(directory, 4, UINT32_MAX); /* the offset */
  rp_buffer_add(directory, name.data, name.size);
  put_extra(directory, numbers, 3);

  size_t extras_size = 4 + 2 * 8 + PADDING_SIZE;
  zip->offset += RP_ZIP_LOCAL_SIZE + name.size + extras_size;
  size_t zeros = -zip->offset % RP_ALIGNMENT;
  put(zip->out, 4, RP_ZIP_LOCAL);
  put_shared(zip->out, crc, name.size, extras_size + zeros);
  rp_buffer_add(zip->out, name.data, name.size);
  put_extra(zip->out, numbers, 2);
  put(zip->out, 2, EXTRA_PADDING);
  put(zip->out, 2, 2 + zeros);
  put(zip->out, 2, RP_ALIGNMENT);
  rp_buffer_add(zip->out, (char[RP_ALIGNMENT]){0}, zeros);
  rp_buffer_add(zip->out, head.data, head.size);
  rp_buffer_add(zip->out, body.data, body.size);
  zip->offset += zeros + size;
  zip->count++;
}

static void put_zip64_end(const rp_zip_writer *zip) {
  rp_buffer *out = zip->out;
  put(out, 4, RP_ZIP_END64);
  put(out, 8, RP_ZIP_END64_SIZE - 12); /* what follows this field */
  put(out, 2, VERSION);
  put(out, 2, VERSION);
  put(out, 8, 0); /* two disk numbers */
  rp_buffer_add(out, (uint64_t[]){zip->count, zip->count, zip->directory.size, zip->offset}, 4 * 8);
  put(out, 4, RP_ZIP_LOCATOR);
  put(out, 4, 0);
  put(out, 8, zip->offset + zip->directory.size);
  put(out, 4, 1); /* disks */
}

rp_status rp_zip_finish(rp_zip_writer *zip, const rp_env *env) {
  rp_buffer *out = zip->out;
  RP_TRY(rp_buffer_finish(&zip->directory, env));
  rp_buffer_add(out, zip->directory.data, zip->directory.size);
  /* NumPy knows an empty archive by its starting with the plain end record. */
  if (zip->count) put_zip64_end(zip);
  put(out, 4, RP_ZIP_END);
  put(out, 4, 0); /* two disk numbers */
  put(out, 2, RP_MIN(zip->count, UINT16_MAX));
  put(out, 2, RP_MIN(zip->count, UINT16_MAX));
  put(out, 4, RP_MIN(zip->directory.size, UINT32_MAX));
  put(out, 4, RP_MIN(zip->offset, UINT32_MAX));
  put(out, 2, 0); /* no comment */
  return RP_OK;
}
