/* What must hold for any bundle that loads, shared by the targets of the formats that give one. */
#ifndef RP_FUZZ_BUNDLE_CHECKS_H
#define RP_FUZZ_BUNDLE_CHECKS_H

#include <reprise/file.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec/bundle/bundle.h"

static const rp_options fuzz_options = {.struct_size = sizeof(rp_options), .max_memory = 64 << 20};
static rp_error fuzz_error;

static inline void require(bool holds, const char *promise) {
  if (holds) return;
  fprintf(stderr, "broken: %s\nthe last error: %s\n", promise, fuzz_error.message);
  abort();
}

/* Input may ask for more than the limits allow; nothing else may fail. */
static inline bool within_limits(rp_status status, const char *promise) {
  require(status == RP_OK || status == RP_NO_MEMORY || status == RP_LIMIT, promise);
  return status == RP_OK;
}

static inline rp_status fuzz_decode(rp_format format, rp_bytes bytes, rp_bundle **out) {
  rp_load_options how = {.struct_size = sizeof how, .format = format, .borrow = 1};
  return rp_bundle_decode(bytes, &how, &fuzz_options, out, &fuzz_error);
}

static inline rp_status fuzz_encode(const rp_bundle *bundle, rp_format format, rp_buffer *out) {
  rp_env env = rp_bundle_env(bundle, &fuzz_error);
  *out = rp_buffer_make(&env);
  return rp_bundle_encode(bundle, format, rp_buffer_as_sink(out), &fuzz_options, &fuzz_error);
}

/* Going through `format` does not change what the bundle is in the format `measure`. */
static inline void check_round_trip(const rp_bundle *bundle, rp_format format, rp_format measure) {
  rp_buffer file = {0}, before = {0}, after = {0};
  rp_bundle *back = NULL;
  if (within_limits(fuzz_encode(bundle, format, &file), "it can be written") &&
      within_limits(fuzz_decode(format, (rp_bytes){file.data, file.size}, &back),
                    "it can be read back") &&
      within_limits(fuzz_encode(bundle, measure, &before), "it can be measured") &&
      within_limits(fuzz_encode(back, measure, &after), "it can be written again"))
    require(before.size == after.size && memcmp(before.data, after.data, before.size) == 0,
            "it comes back the same");
  rp_bundle_release(back);
  rp_buffer_free(&file);
  rp_buffer_free(&before);
  rp_buffer_free(&after);
}

/* Loads and verifies. NULL if that fails, or if the values are too large to go round quickly. */
static inline rp_bundle *fuzz_load(rp_format format, rp_bytes bytes) {
  rp_bundle *bundle;
  if (fuzz_decode(format, bytes, &bundle) != RP_OK) return NULL;
  if (rp_bundle_verify(bundle, &fuzz_error) == RP_OK && rp_bundle_content_size(bundle) < 1 << 18)
    return bundle;
  rp_bundle_release(bundle);
  return NULL;
}

static inline void check_as_bundle(const rp_bundle *bundle) {
  check_round_trip(bundle, RP_FORMAT_BUNDLE, RP_FORMAT_BUNDLE);
  check_round_trip(bundle, RP_FORMAT_BUNDLE_TEXT, RP_FORMAT_BUNDLE);
}

#endif
