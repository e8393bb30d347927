/* Complex arithmetic, comparisons and conversions. Infinities and NaNs behave as in XLA, which is
 * not always as in C. */
#ifndef RP_RUNTIME_KERNELS_SCALAR_COMPLEX_H
#define RP_RUNTIME_KERNELS_SCALAR_COMPLEX_H

#include "runtime/kernels/scalar/real.h"

typedef struct {
  float re, im;
} rp_c64;
typedef struct {
  double re, im;
} rp_c128;

RP_BIT_CAST(rp_bits_c64, rp_c64, uint64_t)
RP_BIT_CAST(rp_from_bits_c64, uint64_t, rp_c64)

RP_INLINE float rp_abs_c64(rp_c64 z) {
  return (float)rp_sqrt_f64((double)z.re * z.re + (double)z.im * z.im);
}
RP_INLINE double rp_abs_c128(rp_c128 z) {
  const double large = rp_maximum_f64(rp_abs_f64(z.re), rp_abs_f64(z.im));
  const double small = rp_minimum_f64(rp_abs_f64(z.re), rp_abs_f64(z.im)), ratio = small / large;
  return ratio != ratio ? small : large * rp_sqrt_f64(1 + ratio * ratio);
}

/* `P` is the element type of the parts, and `part` its C type. */
#define RP_COMPLEX_FUNCTIONS(T, P, part)                                                           \
  RP_STORED_AS_IS(T, rp_##T)                                                                       \
  RP_INLINE rp_##T rp_complex_##P(part re, part im) {                                              \
    rp_##T z = {re, im};                                                                           \
    return z;                                                                                      \
  }                                                                                                \
  RP_INLINE part rp_real_##T(rp_##T z) { return z.re; }                                            \
  RP_INLINE part rp_imag_##T(rp_##T z) { return z.im; }                                            \
  RP_INLINE rp_##T rp_negate_##T(rp_##T z) { return rp_complex_##P(-z.re, -z.im); }                \
  RP_INLINE rp_##T rp_add_##T(rp_##T a, rp_##T b) {                                                \
    return rp_complex_##P(a.re + b.re, a.im + b.im);                                               \
  }                                                                                                \
  RP_INLINE rp_##T rp_subtract_##T(rp_##T a, rp_##T b) {                                           \
    return rp_complex_##P(a.re - b.re, a.im - b.im);                                               \
  }                                                                                                \
  RP_INLINE rp_##T rp_multiply_##T(rp_##T a, rp_##T b) {                                           \
    return rp_complex_##P(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);                   \
  }                                                                                                \
  RP_INLINE rp_##T rp_scale_##T(part by, rp_##T z) {                                               \
    return rp_complex_##P(by * z.re, by * z.im);                                                   \
  }                                                                                                \
  RP_INLINE rp_##T rp_sign_##T(rp_##T z) {                                                         \
    const part size = rp_abs_##T(z);                                                               \
    return size == 0 ? z : rp_complex_##P(z.re / size, z.im / size);                               \
  }                                                                                                \
  RP_COMPLEX_DIVISION(T, P, part)                                                                  \
  /* The order is that of the real parts, and then of the imaginary ones. */                       \
  RP_INLINE uint8_t rp_eq_##T(rp_##T a, rp_##T b) { return (a.re == b.re) & (a.im == b.im); }      \
  RP_INLINE uint8_t rp_ne_##T(rp_##T a, rp_##T b) { return !rp_eq_##T(a, b); }                     \
  RP_INLINE uint8_t rp_lt_##T(rp_##T a, rp_##T b) {                                                \
    return a.re == b.re ? a.im < b.im : a.re < b.re;                                               \
  }                                                                                                \
  RP_INLINE uint8_t rp_le_##T(rp_##T a, rp_##T b) {                                                \
    return a.re == b.re ? a.im <= b.im : a.re < b.re;                                              \
  }                                                                                                \
  RP_INLINE rp_##T rp_maximum_##T(rp_##T a, rp_##T b) { return rp_le_##T(b, a) ? a : b; }          \
  RP_INLINE rp_##T rp_minimum_##T(rp_##T a, rp_##T b) { return rp_le_##T(a, b) ? a : b; }          \
  RP_INLINE rp_##T rp_clamp_##T(rp_##T low, rp_##T z, rp_##T high) {                               \
    return rp_minimum_##T(high, rp_maximum_##T(low, z));                                           \
  }                                                                                                \
  /* A conversion to a real type drops the imaginary part. */                                      \
  RP_INLINE uint8_t rp_to_pred_##T(rp_##T z) { return z.re != 0; }                                 \
  RP_INLINE int32_t rp_to_s32_##T(rp_##T z, int bits) { return rp_to_s32_##P(z.re, bits); }        \
  RP_INLINE uint32_t rp_to_u32_##T(rp_##T z, int bits) { return rp_to_u32_##P(z.re, bits); }       \
  RP_INLINE int64_t rp_to_s64_##T(rp_##T z, int bits) { return rp_to_s64_##P(z.re, bits); }        \
  RP_INLINE uint64_t rp_to_u64_##T(rp_##T z, int bits) { return rp_to_u64_##P(z.re, bits); }       \
  RP_INLINE float rp_to_narrow_##T(rp_##T z) { return rp_to_narrow_##P(z.re); }                    \
  RP_INLINE float rp_to_f32_##T(rp_##T z) { return (float)z.re; }                                  \
  RP_INLINE double rp_to_f64_##T(rp_##T z) { return z.re; }

/* Smith's method scales by the larger part of the divisor, so that no square overflows. Where it
 * gives two NaNs, a zero or infinite operand may still decide the result. */
#define RP_COMPLEX_DIVISION(T, P, part)                                                            \
  RP_INLINE rp_##T rp_infinite_parts_##T(rp_##T z) {                                               \
    return rp_complex_##P(rp_copysign_##P(rp_abs_##P(z.re) == __builtin_inff(), z.re),             \
                          rp_copysign_##P(rp_abs_##P(z.im) == __builtin_inff(), z.im));            \
  }                                                                                                \
  RP_SERIAL rp_##T rp_divide_edges_##T(rp_##T a, rp_##T b, rp_##T nans) {                          \
    const part infinity = __builtin_inff();                                                        \
    if (b.re == 0 && b.im == 0) return rp_scale_##T(rp_copysign_##P(infinity, b.re), a);           \
    b.im = -b.im;                                                                                  \
    const rp_##T top = rp_infinite_parts_##T(a), bottom = rp_infinite_parts_##T(b);                \
    if ((top.re != 0 || top.im != 0) && rp_is_finite_##P(b.re) && rp_is_finite_##P(b.im))          \
      return rp_scale_##T(infinity, rp_multiply_##T(top, b));                                      \
    if ((bottom.re != 0 || bottom.im != 0) && rp_is_finite_##P(a.re) && rp_is_finite_##P(a.im))    \
      return rp_scale_##T(0, rp_multiply_##T(a, bottom));                                          \
    return nans;                                                                                   \
  }                                                                                                \
  RP_SERIAL rp_##T rp_divide_##T(rp_##T a, rp_##T b) {                                             \
    rp_##T q;                                                                                      \
    if (rp_abs_##P(b.re) < rp_abs_##P(b.im)) {                                                     \
      const part ratio = b.re / b.im, size = b.im + ratio * b.re;                                  \
      q = rp_complex_##P((ratio * a.re + a.im) / size, (ratio * a.im - a.re) / size);              \
    } else {                                                                                       \
      const part ratio = b.im / b.re, size = b.re + ratio * b.im;                                  \
      q = rp_complex_##P((ratio * a.im + a.re) / size, (a.im - ratio * a.re) / size);              \
    }                                                                                              \
    return q.re != q.re && q.im != q.im ? rp_divide_edges_##T(a, b, q) : q;                        \
  }

RP_COMPLEX_FUNCTIONS(c64, f32, float)
RP_COMPLEX_FUNCTIONS(c128, f64, double)

#define RP_TO_COMPLEX_FUNCTIONS(T, type, re, im)                                                   \
  RP_INLINE rp_c64 rp_to_c64_##T(type x) { return rp_complex_f32((float)re, (float)im); }          \
  RP_INLINE rp_c128 rp_to_c128_##T(type x) { return rp_complex_f64((double)re, (double)im); }

RP_TO_COMPLEX_FUNCTIONS(s32, int32_t, x, 0)
RP_TO_COMPLEX_FUNCTIONS(u32, uint32_t, x, 0)
RP_TO_COMPLEX_FUNCTIONS(s64, int64_t, x, 0)
RP_TO_COMPLEX_FUNCTIONS(u64, uint64_t, x, 0)
RP_TO_COMPLEX_FUNCTIONS(f32, float, x, 0)
RP_TO_COMPLEX_FUNCTIONS(f64, double, x, 0)
RP_TO_COMPLEX_FUNCTIONS(c64, rp_c64, x.re, x.im)
RP_TO_COMPLEX_FUNCTIONS(c128, rp_c128, x.re, x.im)

#endif
