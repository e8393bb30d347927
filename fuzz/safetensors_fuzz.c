#include "fuzz/values.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_archive((rp_bytes){data, size}, rp_safetensors_read, rp_safetensors_write);
  return 0;
}
