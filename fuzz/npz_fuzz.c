#include "fuzz/values.h"

static rp_status read_npz(rp_bytes bytes, const rp_literal *owner, rp_array_taker taker,
                          const rp_env *env) {
  return rp_npz_read(bytes, RP_TYPE_BF16, owner, taker, env);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_archive((rp_bytes){data, size}, read_npz, rp_npz_write);
  return 0;
}
