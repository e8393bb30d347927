/* Unoptimized snapshots, plain and framed. */
#include "fuzz/bundle_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  rp_bundle *bundle = fuzz_load(RP_FORMAT_UNOPT_PB, (rp_bytes){data, size});
  if (!bundle) return 0;
  check_round_trip(bundle, RP_FORMAT_UNOPT_PB, RP_FORMAT_UNOPT_PB);
  check_round_trip(bundle, RP_FORMAT_BUNDLE, RP_FORMAT_BUNDLE);
  /* The framed form refuses tokens. */
  rp_buffer framed;
  if (fuzz_encode(bundle, RP_FORMAT_UNOPT_FRAMED, &framed) == RP_OK)
    check_round_trip(bundle, RP_FORMAT_UNOPT_FRAMED, RP_FORMAT_UNOPT_FRAMED);
  rp_buffer_free(&framed);
  rp_bundle_release(bundle);
  return 0;
}
