/* A bundle's text, and the telling of formats by content. */
#include "codec/file/format.h"
#include "fuzz/bundle_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  rp_bytes text = {data, size};
  rp_format shown = rp_format_from_content(text);
  require(shown == RP_FORMAT_UNKNOWN || rp_format_row_of(shown), "a detected format can be read");
  rp_bundle *bundle = fuzz_load(RP_FORMAT_BUNDLE_TEXT, text);
  if (bundle) check_as_bundle(bundle);
  rp_bundle_release(bundle);
  return 0;
}
