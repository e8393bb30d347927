/* The headers in this folder say what each elementwise op means on one element. Generated C embeds
 * them, so they are quick to parse, and no input makes their behaviour undefined.
 *
 * Ops are defined on a few *domains*, as rp_OP_DOMAIN. A narrower type is loaded into its domain,
 * and the result is rounded back. Every element type T has rp_load_T (storage to compute type),
 * rp_store_T (the reverse) and rp_round_T (both). This file has them for all but the narrow floats
 * and complex numbers. */
#ifndef RP_RUNTIME_KERNELS_SCALAR_BASE_H
#define RP_RUNTIME_KERNELS_SCALAR_BASE_H

#include <stdint.h>

/* A loop that keeps a call does not vectorize. */
#define RP_INLINE static inline __attribute__((always_inline, unused))
/* For what calls libm, and so gains nothing from being inlined. */
#define RP_SERIAL static inline __attribute__((unused))

#define RP_BIT_CAST(name, from, to)                                                                \
  RP_INLINE to name(from x) {                                                                      \
    to result;                                                                                     \
    __builtin_memcpy(&result, &x, sizeof result);                                                  \
    return result;                                                                                 \
  }
RP_BIT_CAST(rp_bits_f32, float, uint32_t)
RP_BIT_CAST(rp_bits_f64, double, uint64_t)
RP_BIT_CAST(rp_from_bits_f32, uint32_t, float)
RP_BIT_CAST(rp_from_bits_f64, uint64_t, double)

#define RP_STORED_AS(T, storage, compute, load, store)                                             \
  RP_INLINE compute rp_load_##T(storage x) { return load; }                                        \
  RP_INLINE storage rp_store_##T(compute x) { return store; }                                      \
  RP_INLINE compute rp_round_##T(compute x) { return rp_load_##T(rp_store_##T(x)); }
#define RP_STORED_AS_IS(T, type) RP_STORED_AS(T, type, type, x, x)
#define RP_STORED_IN_LOW_BITS(bits)                                                                \
  RP_STORED_AS(u##bits, uint8_t, uint8_t, x, (uint8_t)(x & ((1 << bits) - 1)))                     \
  RP_STORED_AS(s##bits, uint8_t, int8_t, (int8_t)((x ^ (1 << (bits - 1))) - (1 << (bits - 1))),    \
               (uint8_t)(x & ((1 << bits) - 1)))

RP_STORED_AS(pred, uint8_t, uint8_t, x, x != 0)
RP_STORED_IN_LOW_BITS(1)
RP_STORED_IN_LOW_BITS(2)
RP_STORED_IN_LOW_BITS(4)
RP_STORED_AS_IS(s8, int8_t)
RP_STORED_AS_IS(s16, int16_t)
RP_STORED_AS_IS(s32, int32_t)
RP_STORED_AS_IS(s64, int64_t)
RP_STORED_AS_IS(u8, uint8_t)
RP_STORED_AS_IS(u16, uint16_t)
RP_STORED_AS_IS(u32, uint32_t)
RP_STORED_AS_IS(u64, uint64_t)
RP_STORED_AS_IS(f32, float)
RP_STORED_AS_IS(f64, double)

/* What integers and floats have in common, given their own maximum and minimum. */
#define RP_ORDERED_FUNCTIONS(T, type)                                                              \
  RP_INLINE uint8_t rp_eq_##T(type a, type b) { return a == b; }                                   \
  RP_INLINE uint8_t rp_ne_##T(type a, type b) { return a != b; }                                   \
  RP_INLINE uint8_t rp_lt_##T(type a, type b) { return a < b; }                                    \
  RP_INLINE uint8_t rp_le_##T(type a, type b) { return a <= b; }                                   \
  RP_INLINE type rp_clamp_##T(type low, type x, type high) {                                       \
    return rp_minimum_##T(high, rp_maximum_##T(low, x));                                           \
  }                                                                                                \
  RP_INLINE type rp_real_##T(type x) { return x; }                                                 \
  RP_INLINE type rp_imag_##T(type x) { return (void)x, 0; }                                        \
  RP_INLINE uint8_t rp_to_pred_##T(type x) { return x != 0; }                                      \
  RP_INLINE float rp_to_f32_##T(type x) { return (float)x; }                                       \
  RP_INLINE double rp_to_f64_##T(type x) { return (double)x; }

#endif
