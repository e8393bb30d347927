/* Exponentials, logarithms and their kin, without branches or tables, so that loops over them
 * vectorize. Their errors are within the bounds in docs/numerics.md with or without fused
 * multiply-adds. Unless it says otherwise, a polynomial is the Taylor series of its function,
 * shortened by Chebyshev economization over the stated range. */
#ifndef RP_RUNTIME_KERNELS_SCALAR_EXPONENTIAL_H
#define RP_RUNTIME_KERNELS_SCALAR_EXPONENTIAL_H

#include "runtime/kernels/scalar/real.h"

/* (e^r - 1 - r) / r^2, for |r| up to ln(2) / 2. */
RP_INLINE float rp_exp_series_f32(float r) {
  float p = 0.00019899319f * r + 0.0013933677f;
  return (((p * r + 0.008333298f) * r + 0.041666463f) * r + 0.16666667f) * r + 0.5f;
}
RP_INLINE double rp_exp_series_f64(double r) {
  /* The even and the odd terms make two chains that run side by side. */
  const double z = r * r;
  double even = (2.0918160101597146e-09 * z + 2.755726321849137e-07) * z + 2.4801587336499025e-05;
  double odd = (2.5105245845597674e-08 * z + 2.7557255330683724e-06) * z + 0.0001984126987487566;
  even = (even * z + 0.0013888888888879054) * z + 0.04166666666666668;
  odd = (odd * z + 0.008333333333326119) * z + 0.1666666666666667;
  return (even * r + odd) * r + 0.5;
}

/* (ln((1 + s) / (1 - s)) - 2s) / s^3 in terms of z = s^2, for |s| up to 3 - 2 sqrt(2). */
RP_INLINE float rp_log_series_f32(float z) {
  return (0.29581094f * z + 0.39988747f) * z + 0.66666687f;
}
RP_INLINE double rp_log_series_f64(double z) {
  double p = (0.1461722010170369 * z + 0.15331654528864483) * z + 0.18182891314269;
  p = (p * z + 0.22222211101879027) * z + 0.28571428626199113;
  return (p * z + 0.3999999999989895) * z + 0.666666666666667;
}

/* `digits` and `bias` describe the format. e^x rounds to zero below `least` and overflows above
 * `most`. ln(2) is `ln2_high`, whose products with exponents are exact, plus `ln2_low`.
 *
 * A small whole number k is held as the float k + 1.5 * 2^digits, whose low bits are k's. The sum
 * rounds to a whole number, and no conversion is needed, for which NaN would be undefined. */
#define RP_EXPONENTIAL_FUNCTIONS(T, type, U, digits, bias, least, most, ln2_high, ln2_low)         \
  RP_INLINE type rp_holder_##T(void) { return (type)((U)3 << (digits - 1)); }                      \
  RP_INLINE type rp_two_to_##T(U k) { return rp_from_bits_##T((k + bias) << digits); }             \
  RP_INLINE type rp_within_##T(type low, type x, type high) {                                      \
    const type raised = low > x ? low : x;                                                         \
    return high < raised ? high : raised;                                                          \
  }                                                                                                \
  /* Returns q and sets k, such that e^x = 2^k (1 + q). */                                         \
  RP_INLINE type rp_exp_parts_##T(type x, U *k) {                                                  \
    const type held = x * (type)1.4426950408889634 + rp_holder_##T(), n = held - rp_holder_##T();  \
    const type r = (x - n * (type)ln2_high) - n * (type)ln2_low;                                   \
    *k = rp_bits_##T(held) - rp_bits_##T(rp_holder_##T());                                         \
    return r * r * rp_exp_series_##T(r) + r;                                                       \
  }                                                                                                \
  /* Scaling in two steps lets the result overflow or be denormal, with one rounding. */           \
  RP_INLINE type rp_exponential_##T(type x) {                                                      \
    U k;                                                                                           \
    const type q = rp_exp_parts_##T(rp_within_##T(least, x, most), &k);                            \
    return (1 + q) * rp_two_to_##T(k >> 1) * rp_two_to_##T(k - (k >> 1));                          \
  }                                                                                                \
  RP_INLINE type rp_exponential_minus_one_##T(type x) {                                            \
    U k;                                                                                           \
    const type q = rp_exp_parts_##T(rp_within_##T(-digits, x, most), &k);                          \
    const type half = rp_two_to_##T(k - 1), result = 2 * (half * q + (half - (type)0.5));          \
    return rp_abs_##T(x) < (type)0x1p-60 ? x : result;                                             \
  }                                                                                                \
  RP_INLINE type rp_tanh_##T(type x) {                                                             \
    U k;                                                                                           \
    const type twice = 2 * rp_abs_##T(x), q = rp_exp_parts_##T(40 < twice ? 40 : twice, &k);       \
    const type scale = rp_two_to_##T(k), grown = scale * q + (scale - 1);                          \
    return rp_copysign_##T(grown / (grown + 2), x);                                                \
  }                                                                                                \
  RP_INLINE type rp_logistic_##T(type x) {                                                         \
    const type small = rp_exponential_##T(-rp_abs_##T(x));                                         \
    return (x < 0 ? small : 1) / (1 + small);                                                      \
  }                                                                                                \
  /* ln(x / 2^shift) + tiny, for a positive, normal x. It is 2^k (1 + f), with 1 + f near one. */  \
  RP_INLINE type rp_log_normal_##T(type x, type shift, type tiny) {                                \
    const U root_half = rp_bits_##T((type)0.7071067811865476);                                     \
    const U moved = rp_bits_##T(x) + (rp_bits_##T(1) - root_half);                                 \
    const type held = rp_from_bits_##T(rp_bits_##T(rp_holder_##T()) + (moved >> digits));          \
    const type k = held - (rp_holder_##T() + bias) - shift;                                        \
    const type f = rp_from_bits_##T((moved & (((U)1 << digits) - 1)) + root_half) - 1;             \
    const type s = f / (2 + f), z = s * s, square = (type)0.5 * f * f;                             \
    const type rest = s * (z * rp_log_series_##T(z) + square) + (k * (type)ln2_low + tiny);        \
    return k * (type)ln2_high + (f - (square - rest));                                             \
  }                                                                                                \
  /* `value` if x is positive and finite, and otherwise the logarithm of x. */                     \
  RP_INLINE type rp_log_edges_##T(type x, type value) {                                            \
    value = x < (type)__builtin_inf() ? value : x;                                                 \
    value = x < 0 ? (type)__builtin_nan("") : value;                                               \
    return x == 0 ? (type)-__builtin_inf() : value;                                                \
  }                                                                                                \
  RP_INLINE type rp_log_##T(type x) {                                                              \
    const type scaled = x < (type)0x1p-60 ? x * (type)0x1p60 : x;                                  \
    return rp_log_edges_##T(x, rp_log_normal_##T(scaled, x < (type)0x1p-60 ? 60 : 0, 0));          \
  }                                                                                                \
  RP_INLINE type rp_log_plus_one_##T(type x) {                                                     \
    const type sum = 1 + x, lost = x - (sum - 1);                                                  \
    return sum == 1 ? x : rp_log_edges_##T(sum, rp_log_normal_##T(sum, 0, lost / sum));            \
  }

RP_EXPONENTIAL_FUNCTIONS(f32, float, uint32_t, 23, 127, -105, 89, 0x1.62e4p-1,
                         1.4286068203094173e-06)
RP_EXPONENTIAL_FUNCTIONS(f64, double, uint64_t, 52, 1023, -746, 710, 0x1.62e42fefa2p-1,
                         7.371002565167799e-13)

/* Below one, the series of erf(x) / x - 1 in x^2. Above, 1 - e^p, where p is the polynomial in
 * |x| - 1 that fits ln(erfc |x|) with the least largest error in the result, up to 4. */
RP_INLINE float rp_erf_f32(float x) {
  const float size = rp_abs_f32(x), z = x * x, t = (4 < size ? 4 : size) - 1;
  float series = ((7.8824974e-05f * z - 0.0008018855f) * z + 0.005189312f) * z - 0.026854329f;
  series = ((series * z + 0.11283597f) * z - 0.37612626f) * z + 0.12837917f;
  float p = ((0.00016682752f * t - 0.0017610815f) * t + 0.009811433f) * t - 0.04145906f;
  p = ((p * t - 0.8431274f) * t - 2.638966f) * t - 1.8496056f;
  uint32_t k;
  const float q = rp_exp_parts_f32(p, &k), scale = rp_two_to_f32(k);
  /* At its own scale, the smaller term could be flushed. */
  const float large = size * 0x1p30f, near_zero = (large * series + large) * 0x1p-30f;
  return rp_copysign_f32(size < 1 ? near_zero : 1 - (scale * q + scale), x);
}

/* In double, the product of y and the logarithm keeps every bit that matters. The edges are C's. */
RP_INLINE float rp_power_f32(float x, float y) {
  const float size = rp_abs_f32(x), half = 0.5f * y;
  const double logarithm = rp_log_edges_f64(size, rp_log_normal_f64(size, 0, 0));
  uint64_t k;
  const double q = rp_exp_parts_f64(rp_within_f64(-110, y * logarithm, 90), &k);
  float result = (float)((1 + q) * rp_two_to_f64(k));
  result = size == 1 && y == y ? 1 : result;
  const float odd = rp_floor_f32(half) == half ? result : rp_copysign_f32(result, x);
  const float fractional = x < 0 && size < __builtin_inff() ? __builtin_nanf("") : result;
  result = rp_floor_f32(y) == y ? odd : fractional;
  return x == 1 || y == 0 ? 1 : result;
}

#endif
