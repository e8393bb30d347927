/* tensorflow.TensorProto */
#include <reprise/tensor.h>

#include "fuzz/values.h"

FUZZ_CODEC(rp_tensor, rp_tensor_free)
