/* Ops on pred and on integers. Arithmetic wraps. Where the width of the element type matters, it is
 * the argument `bits`, and the caller wraps the result to it. */
#ifndef RP_RUNTIME_KERNELS_SCALAR_INTEGER_H
#define RP_RUNTIME_KERNELS_SCALAR_INTEGER_H

#include "runtime/kernels/scalar/base.h"

#define RP_BITWISE_FUNCTIONS(T, type, ones)                                                        \
  RP_INLINE type rp_and_##T(type a, type b) { return a & b; }                                      \
  RP_INLINE type rp_or_##T(type a, type b) { return a | b; }                                       \
  RP_INLINE type rp_xor_##T(type a, type b) { return a ^ b; }                                      \
  RP_INLINE type rp_not_##T(type x) { return x ^ (type)(ones); }

RP_BITWISE_FUNCTIONS(pred, uint8_t, 1)

RP_INLINE int32_t rp_mulhi_s32(int32_t a, int32_t b, int bits) {
  return (int32_t)((int64_t)a * b >> bits);
}
RP_INLINE uint32_t rp_mulhi_u32(uint32_t a, uint32_t b, int bits) {
  return (uint32_t)((uint64_t)a * b >> bits);
}
RP_INLINE int64_t rp_mulhi_s64(int64_t a, int64_t b, int bits) {
  return (int64_t)(__extension__(__int128) a * b >> bits);
}
RP_INLINE uint64_t rp_mulhi_u64(uint64_t a, uint64_t b, int bits) {
  return (uint64_t)(__extension__(unsigned __int128) a * b >> bits);
}

/* `U` and `S` are the unsigned and signed types of the domain's width. */
#define RP_INTEGER_FUNCTIONS(T, type, U, S, width, is_signed)                                      \
  RP_BITWISE_FUNCTIONS(T, type, -1)                                                                \
  RP_INLINE type rp_add_##T(type a, type b) { return (type)((U)a + (U)b); }                        \
  RP_INLINE type rp_subtract_##T(type a, type b) { return (type)((U)a - (U)b); }                   \
  RP_INLINE type rp_multiply_##T(type a, type b) { return (type)((U)a * (U)b); }                   \
  RP_INLINE type rp_negate_##T(type x) { return (type)(0 - (U)x); }                                \
  RP_INLINE type rp_maximum_##T(type a, type b) { return a > b ? a : b; }                          \
  RP_INLINE type rp_minimum_##T(type a, type b) { return a < b ? a : b; }                          \
  RP_INLINE type rp_abs_##T(type x) { return is_signed && (S)x < 0 ? rp_negate_##T(x) : x; }       \
  RP_INLINE type rp_sign_##T(type x) { return is_signed && (S)x < 0 ? (type)-1 : x != 0; }         \
  RP_INLINE type rp_divide_##T(type a, type b) {                                                   \
    return b == 0 ? (type)-1 : is_signed && (S)b == -1 ? rp_negate_##T(a) : a / b;                 \
  }                                                                                                \
  RP_INLINE type rp_remainder_##T(type a, type b) {                                                \
    return b == 0 ? a : is_signed && (S)b == -1 ? 0 : a % b;                                       \
  }                                                                                                \
  RP_INLINE U rp_zero_extend_##T(type x, int bits) { return (U)x & (U)-1 >> (width - bits); }      \
  RP_INLINE S rp_sign_extend_##T(type x, int bits) {                                               \
    return (S)((U)x << (width - bits)) >> (width - bits);                                          \
  }                                                                                                \
  RP_INLINE type rp_shift_left_##T(type x, type by, int bits) {                                    \
    return (U)by < (U)bits ? (type)((U)x << by) : 0;                                               \
  }                                                                                                \
  RP_INLINE type rp_shift_right_logical_##T(type x, type by, int bits) {                           \
    return (U)by < (U)bits ? (type)(rp_zero_extend_##T(x, bits) >> by) : 0;                        \
  }                                                                                                \
  RP_INLINE type rp_shift_right_arithmetic_##T(type x, type by, int bits) {                        \
    return (type)(rp_sign_extend_##T(x, bits) >> ((U)by < (U)bits ? (U)by : (U)bits - 1));         \
  }                                                                                                \
  RP_INLINE type rp_popcnt_##T(type x, int bits) {                                                 \
    return (type)__builtin_popcountll(rp_zero_extend_##T(x, bits));                                \
  }                                                                                                \
  RP_INLINE type rp_count_leading_zeros_##T(type x, int bits) {                                    \
    return (type)(x == 0 ? bits : __builtin_clzll(rp_zero_extend_##T(x, bits)) - (64 - bits));     \
  }                                                                                                \
  /* As XLA does, it reads both operands as signed, and only the low six bits of the exponent. */  \
  RP_INLINE type rp_integer_power_##T(type base, type exponent, int bits) {                        \
    U result = 1, square = (U)base;                                                                \
    for (int bit = 0; bit < 6; bit++, square *= square)                                            \
      result *= (U)exponent >> bit & 1 ? square : 1;                                               \
    int is_unit = base == 1 || rp_sign_extend_##T(base, bits) == -1;                               \
    return rp_sign_extend_##T(exponent, bits) >= 0 || is_unit ? (type)result : 0;                  \
  }                                                                                                \
  RP_ORDERED_FUNCTIONS(T, type)                                                                    \
  RP_INLINE int32_t rp_to_s32_##T(type x, int bits) { return (void)bits, (int32_t)x; }             \
  RP_INLINE uint32_t rp_to_u32_##T(type x, int bits) { return (void)bits, (uint32_t)x; }           \
  RP_INLINE int64_t rp_to_s64_##T(type x, int bits) { return (void)bits, (int64_t)x; }             \
  RP_INLINE uint64_t rp_to_u64_##T(type x, int bits) { return (void)bits, (uint64_t)x; }

RP_INTEGER_FUNCTIONS(s32, int32_t, uint32_t, int32_t, 32, 1)
RP_INTEGER_FUNCTIONS(u32, uint32_t, uint32_t, int32_t, 32, 0)
RP_INTEGER_FUNCTIONS(s64, int64_t, uint64_t, int64_t, 64, 1)
RP_INTEGER_FUNCTIONS(u64, uint64_t, uint64_t, int64_t, 64, 0)

#endif
