#include "fuzz/module_round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  rp_module *module;
  if (rp_module_parse((rp_bytes){data, size}, &input_options, &module, &round_trip_error) == RP_OK)
    check_round_trips(module);
  return 0;
}
