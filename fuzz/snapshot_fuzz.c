/* xla.HloSnapshot, and the telling of formats by content. */
#include "codec/file/format.h"
#include "fuzz/bundle_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  rp_bytes file = {data, size};
  rp_format shown = rp_format_from_content(file);
  require(shown == RP_FORMAT_UNKNOWN || rp_format_row_of(shown), "a detected format can be read");
  rp_bundle *bundle = fuzz_load(RP_FORMAT_SNAPSHOT_PB, file);
  if (!bundle) return 0;
  check_round_trip(bundle, RP_FORMAT_SNAPSHOT_PB, RP_FORMAT_SNAPSHOT_PB);
  check_as_bundle(bundle);
  rp_bundle_release(bundle);
  return 0;
}
