#include "runtime/kernels/loops.h"
#include "runtime/kernels/scalar/integer.h"

RP_LOOPS(pred)
RP_LOOPS(s32)
RP_LOOPS(u32)
RP_LOOPS(s64)
RP_LOOPS(u64)
RP_AVX2_LOOPS(s32)
RP_AVX2_LOOPS(u32)
