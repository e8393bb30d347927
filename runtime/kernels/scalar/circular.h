/* Sine, cosine and tangent of any f32, without branches or tables. */
#ifndef RP_RUNTIME_KERNELS_SCALAR_CIRCULAR_H
#define RP_RUNTIME_KERNELS_SCALAR_CIRCULAR_H

#include "runtime/kernels/scalar/base.h"

RP_INLINE double rp_past_whole_turns(double turns) { return turns - __builtin_rint(turns); }

/* The sine of x plus `quarters` quarter turns, to about 33 bits.
 *
 * 1 / (2 pi) is cut into pieces of 29 bits, whose products with a float are exact in double, so
 * that whole turns drop out of each. From 2^81 on, the first two pieces give only whole turns, and
 * later ones take their place. Adding the products from the nearest zero of the sine, largest
 * first, loses nothing when they cancel. */
RP_INLINE double rp_shifted_sine(double x, double quarters) {
  const int huge = __builtin_fabs(x) >= 0x1p81;
  const double a = rp_past_whole_turns(x * (huge ? 0x1.4fe13a8p-61 : 0x1.45f306cp-3));
  const double b = rp_past_whole_turns(x * (huge ? 0x1.f47d4d3p-88 : 0x1.c9c882ap-31));
  const double c = rp_past_whole_turns(x * (huge ? 0x1.dc0db62p-118 : 0x1.4fe13a8p-61));
  const double d = x * (huge ? 0x1.2b3278872084p-147 : 0x1.f47d4d377036ep-88);
  /* The sum is rounded to a count of half turns, and its last bit says whether that is odd. */
  const double held = 2 * ((a + b) + (c + d) + 0.25 * quarters) + 0x1.8p52;
  const double zero = 0.5 * (held - 0x1.8p52) - 0.25 * quarters;
  const double r = 2 * ((((a - zero) + b) + c) + d), z = r * r;
  /* The Taylor series of sin(pi r) / r, shortened by Chebyshev economization for |r| up to 1/2. */
  double p = (-0.007028386408774963 * z + 0.08205040180920087) * z - 0.5992521978240785;
  p = ((p * z + 2.550163318947079) * z - 5.167712764624538) * z + 3.1415926535362897;
  return rp_from_bits_f64(rp_bits_f64(p * r) ^ rp_bits_f64(held) << 63);
}

RP_INLINE float rp_sine_f32(float x) { return x == 0 ? x : (float)rp_shifted_sine(x, 0); }
RP_INLINE float rp_cosine_f32(float x) { return (float)rp_shifted_sine(x, 1); }
RP_INLINE float rp_tan_f32(float x) {
  return x == 0 ? x : (float)(rp_shifted_sine(x, 0) / rp_shifted_sine(x, 1));
}

#endif
