/* .rpb files, through both readers: as they come, and with their checksums made right. */
#include <reprise/raw.h>
#include <xxhash.h>

#include "fuzz/bundle_checks.h"

/* Takes the table to start at the first aligned place that holds the first blob's offset, so that a
 * change in the manifest's length does not spoil the rest. */
static bool reseal(char *file, size_t size) {
  rp_container_trailer trailer;
  rp_blob blob = {0};
  if (size < sizeof(rp_container_header) + sizeof trailer) return false;
  size_t end = size - sizeof trailer, table = sizeof(rp_container_header);
  memcpy(&trailer, file + end, sizeof trailer);
  for (; trailer.blob_count && table + sizeof blob <= end; table += RP_BLOB_ALIGNMENT) {
    memcpy(&blob, file + table, sizeof blob);
    if (blob.offset == sizeof(rp_container_header)) break;
  }
  if (table > end || trailer.blob_count > (end - table) / sizeof blob) return false;
  for (char *row = file + table; row < file + table + trailer.blob_count * sizeof blob;
       row += sizeof blob) {
    memcpy(&blob, row, sizeof blob);
    if (blob.offset < size && blob.stored_size < size - blob.offset)
      blob.checksum = XXH64(file + blob.offset, blob.stored_size, 0);
    memcpy(row, &blob, sizeof blob);
  }
  trailer.manifest_size = end - table - trailer.blob_count * sizeof blob;
  memcpy(file + end, &trailer, sizeof trailer);
  trailer.checksum = XXH64(file + table, end - table + offsetof(rp_container_trailer, checksum), 0);
  memcpy(file + end, &trailer, sizeof trailer);
  return true;
}

static bool check_array(void *file, const rp_raw_array *array) {
  const rp_bytes *whole = file;
  size_t offset = (size_t)((const char *)array->data.data - (const char *)whole->data);
  require(offset % RP_BLOB_ALIGNMENT == 0 && offset + array->data.size <= whole->size,
          "an array is aligned and in its file");
  return true;
}

static void check_file(rp_bytes file) {
  rp_raw_array array;
  if (rp_raw_find(file, "weights", 0, &array, NULL) == RP_OK) check_array(&file, &array);
  rp_status visited = rp_raw_visit(file, check_array, &file, &fuzz_error);
  require(visited != RP_NO_MEMORY, "the raw reader needs no memory");
  rp_bundle *bundle = fuzz_load(RP_FORMAT_BUNDLE, file);
  if (bundle) check_as_bundle(bundle);
  rp_bundle_release(bundle);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *file = malloc(size + !size);
  require(file, "the fuzzer has memory");
  memcpy(file, data, size);
  check_file((rp_bytes){file, size});
  if (reseal(file, size) && memcmp(file, data, size) != 0) check_file((rp_bytes){file, size});
  free(file);
  return 0;
}
