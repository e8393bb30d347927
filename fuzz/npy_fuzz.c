#include "fuzz/values.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  rp_env env = fuzz_env(&fuzz_limits);
  rp_type anonymous = size % 2 ? RP_TYPE_S4 : RP_TYPE_BF16;
  rp_literal *array, *again;
  if (rp_npy_read((rp_bytes){data, size}, anonymous, NULL, &array, &env) != RP_OK) return 0;
  rp_buffer file = rp_buffer_make(&env);
  REQUIRE(rp_npy_write(array, &file, &env) == RP_OK);
  REQUIRE(rp_npy_read(held(&file), anonymous, NULL, &again, &env) == RP_OK);
  REQUIRE(rp_literal_equal(array, again));
  rp_buffer_free(&file);
  rp_literal_release(array);
  rp_literal_release(again);
  return 0;
}
