#include "runtime/kernels/loops.h"
#include "runtime/kernels/scalar/analytic.h"

RP_LOOPS(c64)
RP_LOOPS(c128)
