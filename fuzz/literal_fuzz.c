/* xla.LiteralProto */
#include "fuzz/values.h"

FUZZ_CODEC(rp_literal, rp_literal_release)
