#include "runtime/kernels/loops.h"
#include "runtime/kernels/scalar/circular.h"
#include "runtime/kernels/scalar/exponential.h"
#include "runtime/kernels/scalar/libm.h"

RP_LOOPS(f32)
RP_LOOPS(f64)
RP_AVX2_LOOPS(f32)
RP_AVX2_LOOPS(f64)
