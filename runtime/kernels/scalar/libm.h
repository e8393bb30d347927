/* The ops on f32 and f64 that are left to the C library. */
#ifndef RP_RUNTIME_KERNELS_SCALAR_LIBM_H
#define RP_RUNTIME_KERNELS_SCALAR_LIBM_H

#include "runtime/kernels/scalar/base.h"

#define RP_LIBM_F64(op, name)                                                                      \
  RP_SERIAL double rp_##op##_f64(double x) { return __builtin_##name(x); }
#define RP_LIBM(name)                                                                              \
  RP_LIBM_F64(name, name)                                                                          \
  RP_SERIAL float rp_##name##_f32(float x) { return __builtin_##name##f(x); }

RP_LIBM(acos)
RP_LIBM(acosh)
RP_LIBM(asin)
RP_LIBM(asinh)
RP_LIBM(atanh)
RP_LIBM(cbrt)
RP_LIBM(cosh)
RP_LIBM(sinh)
RP_LIBM_F64(cosine, cos)
RP_LIBM_F64(erf, erf)
RP_LIBM_F64(sine, sin)
RP_LIBM_F64(tan, tan)

RP_SERIAL float rp_atan2_f32(float y, float x) { return __builtin_atan2f(y, x); }
RP_SERIAL double rp_atan2_f64(double y, double x) { return __builtin_atan2(y, x); }
RP_SERIAL double rp_power_f64(double x, double y) { return __builtin_pow(x, y); }

#endif
