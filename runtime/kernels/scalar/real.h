/* The ops on f32 and f64 whose results are exact or correctly rounded. */
#ifndef RP_RUNTIME_KERNELS_SCALAR_REAL_H
#define RP_RUNTIME_KERNELS_SCALAR_REAL_H

#include "runtime/kernels/scalar/base.h"

/* Conversion to an integer of `bits` bits truncates and saturates, and gives 0 for NaN. A fraction
 * is made 0 first: gcc 12 turns a conversion there and back into a truncation, which keeps a minus
 * sign. */
#define RP_SATURATING_FUNCTIONS(T, type, width)                                                    \
  RP_INLINE int##width##_t rp_to_s##width##_##T(type x, int bits) {                                \
    const uint##width##_t half = (uint##width##_t)1 << (bits - 1);                                 \
    const type limit = (type)half, known = ((x >= 1) | (x <= -1)) ? x : 0,                         \
               low = known > -limit ? known : -limit;                                              \
    return low >= limit ? (int##width##_t)(half - 1) : (int##width##_t)low;                        \
  }                                                                                                \
  RP_INLINE uint##width##_t rp_to_u##width##_##T(type x, int bits) {                               \
    const uint##width##_t half = (uint##width##_t)1 << (bits - 1);                                 \
    const type low = x > 0 ? x : 0;                                                                \
    return low >= 2 * (type)half ? 2 * half - 1 : (uint##width##_t)low;                            \
  }

/* `f` is the suffix of libm's names, `U` and `S` are the integers of the type's width, and `digits`
 * counts the stored bits of its mantissa. */
#define RP_REAL_FUNCTIONS(T, type, f, U, S, digits)                                                \
  RP_INLINE type rp_add_##T(type a, type b) { return a + b; }                                      \
  RP_INLINE type rp_subtract_##T(type a, type b) { return a - b; }                                 \
  RP_INLINE type rp_multiply_##T(type a, type b) { return a * b; }                                 \
  RP_INLINE type rp_divide_##T(type a, type b) { return a / b; }                                   \
  RP_INLINE type rp_remainder_##T(type a, type b) { return __builtin_fmod##f(a, b); }              \
  RP_INLINE type rp_negate_##T(type x) { return -x; }                                              \
  RP_INLINE type rp_abs_##T(type x) { return __builtin_fabs##f(x); }                               \
  RP_INLINE type rp_copysign_##T(type x, type sign) { return __builtin_copysign##f(x, sign); }     \
  RP_INLINE type rp_sign_##T(type x) { return x != x ? x : rp_copysign_##T(x != 0 ? 1 : 0, x); }   \
  RP_INLINE type rp_sqrt_##T(type x) { return __builtin_sqrt##f(x); }                              \
  RP_INLINE type rp_rsqrt_##T(type x) { return 1 / __builtin_sqrt##f(x); }                         \
  RP_INLINE type rp_floor_##T(type x) { return __builtin_floor##f(x); }                            \
  RP_INLINE type rp_ceil_##T(type x) { return __builtin_ceil##f(x); }                              \
  RP_INLINE type rp_round_nearest_even_##T(type x) { return __builtin_rint##f(x); }                \
  /* Adding a whole half would round the number just below a half up to one. */                    \
  RP_INLINE type rp_round_nearest_afz_##T(type x) {                                                \
    const type under_half = rp_from_bits_##T(rp_bits_##T((type)0.5) - 1);                          \
    return __builtin_trunc##f(x + rp_copysign_##T(under_half, x));                                 \
  }                                                                                                \
  RP_INLINE uint8_t rp_is_finite_##T(type x) { return rp_abs_##T(x) < __builtin_inf##f(); }        \
  /* A NaN wins, and -0 is less than +0. */                                                        \
  RP_INLINE type rp_maximum_##T(type a, type b) {                                                  \
    type tie = rp_from_bits_##T(rp_bits_##T(a) & rp_bits_##T(b)), larger = a > b ? a : b;          \
    larger = a == b ? tie : larger;                                                                \
    return a != a ? a : larger;                                                                    \
  }                                                                                                \
  RP_INLINE type rp_minimum_##T(type a, type b) {                                                  \
    type tie = rp_from_bits_##T(rp_bits_##T(a) | rp_bits_##T(b)), smaller = a < b ? a : b;         \
    smaller = a == b ? tie : smaller;                                                              \
    return a != a ? a : smaller;                                                                   \
  }                                                                                                \
  RP_ORDERED_FUNCTIONS(T, type)                                                                    \
  /* An integer that orders floats as -NaN < -inf < -0 < +0 < inf < NaN. */                        \
  RP_INLINE S rp_rank_##T(type x) {                                                                \
    S bits = (S)rp_bits_##T(x);                                                                    \
    return bits ^ (S)((U)(bits >> (8 * sizeof bits - 1)) >> 1);                                    \
  }                                                                                                \
  RP_INLINE uint8_t rp_total_eq_##T(type a, type b) { return rp_bits_##T(a) == rp_bits_##T(b); }   \
  RP_INLINE uint8_t rp_total_ne_##T(type a, type b) { return rp_bits_##T(a) != rp_bits_##T(b); }   \
  RP_INLINE uint8_t rp_total_lt_##T(type a, type b) { return rp_rank_##T(a) < rp_rank_##T(b); }    \
  RP_INLINE uint8_t rp_total_le_##T(type a, type b) { return rp_rank_##T(a) <= rp_rank_##T(b); }   \
  RP_SATURATING_FUNCTIONS(T, type, 32)                                                             \
  RP_SATURATING_FUNCTIONS(T, type, 64)                                                             \
  RP_STOCHASTIC_FUNCTION(T, type, U, 32)                                                           \
  RP_STOCHASTIC_FUNCTION(T, type, U, 64)                                                           \
  /* Rounds to nearest even. The narrower format has no denormals. */                              \
  RP_INLINE type rp_reduce_precision_##T(type x, int exponent_bits, int mantissa_bits) {           \
    const U sign = ~((U)-1 >> 1), infinity = rp_bits_##T(__builtin_inf##f());                      \
    U bits = rp_bits_##T(x) & ~sign;                                                               \
    if (mantissa_bits < digits) {                                                                  \
      const int dropped = digits - mantissa_bits;                                                  \
      bits = (bits + ((U)1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped;   \
    }                                                                                              \
    if (exponent_bits < 8 * (int)sizeof bits - 1 - digits) {                                       \
      const S one = (S)rp_bits_##T(1), reach = (((S)1 << (exponent_bits - 1)) - 1) << digits;      \
      const S exponent = (S)(bits & infinity);                                                     \
      bits = exponent > one + reach ? infinity : exponent <= one - reach ? 0 : bits;               \
    }                                                                                              \
    return x != x ? x : rp_from_bits_##T(bits | (rp_bits_##T(x) & sign));                          \
  }

/* Rounds away from zero if `random`, read as a fraction of `random_bits` bits, is below x's. */
#define RP_STOCHASTIC_FUNCTION(T, type, U, width)                                                  \
  RP_INLINE int##width##_t rp_stochastic_s##width##_##T(type x, U random, int bits,                \
                                                        int random_bits) {                         \
    const type whole = rp_floor_##T(rp_abs_##T(x)), fraction = rp_abs_##T(x) - whole;              \
    const type scale = 2 * (type)((U)1 << (random_bits - 1));                                      \
    const type rounded = random < rp_to_u64_##T(fraction * scale, 64) ? whole + 1 : whole;         \
    return rp_to_s##width##_##T(rp_copysign_##T(rounded, x), bits);                                \
  }

RP_REAL_FUNCTIONS(f32, float, f, uint32_t, int32_t, 23)
RP_REAL_FUNCTIONS(f64, double, , uint64_t, int64_t, 52)

/* A float that rounds to any narrower format as x itself would: if x does not fit, the neighbour
 * whose last bit is one. */
RP_INLINE float rp_to_narrow_f64(double x) {
  const float nearest = (float)x;
  const uint32_t above = rp_abs_f64(nearest) > rp_abs_f64(x);
  const uint32_t below = rp_abs_f64(nearest) < rp_abs_f64(x);
  return rp_from_bits_f32((rp_bits_f32(nearest) - above) | above | below);
}
RP_INLINE float rp_to_narrow_f32(float x) { return x; }
RP_INLINE float rp_to_narrow_s32(int32_t x) { return rp_to_narrow_f64(x); }
RP_INLINE float rp_to_narrow_u32(uint32_t x) { return rp_to_narrow_f64(x); }
RP_INLINE float rp_to_narrow_u64(uint64_t x) {
  const uint64_t low = x >> 53 ? x & 0x7ff : 0; /* what a double may not hold */
  return rp_to_narrow_f64((double)((x - low) | (low ? 0x800 : 0)));
}
RP_INLINE float rp_to_narrow_s64(int64_t x) {
  return x < 0 ? -rp_to_narrow_u64(0 - (uint64_t)x) : rp_to_narrow_u64((uint64_t)x);
}

#endif
