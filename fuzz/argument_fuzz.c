/* tf2xla.XlaArgumentProto */
#include <reprise/argument.h>

#include "fuzz/values.h"

FUZZ_CODEC(rp_argument, rp_argument_free)
