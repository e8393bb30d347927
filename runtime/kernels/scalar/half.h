/* f16 and bf16, without branches. Both round to nearest even and keep their denormals, whether or
 * not those of f32 are flushed. */
#ifndef RP_RUNTIME_KERNELS_SCALAR_HALF_H
#define RP_RUNTIME_KERNELS_SCALAR_HALF_H

#include "runtime/kernels/scalar/base.h"

RP_INLINE float rp_load_bf16(uint16_t x) { return rp_from_bits_f32((uint32_t)x << 16); }

RP_INLINE float rp_round_bf16(float x) {
  const uint32_t bits = rp_bits_f32(x), rounded = bits + 0x7fff + (bits >> 16 & 1);
  /* A NaN whose payload is all in the low half must not become an infinity. */
  const uint32_t nan = bits & 0xffff ? bits | 0x400000 : bits;
  return rp_from_bits_f32((x != x ? nan : rounded) & 0xffff0000);
}

RP_INLINE uint16_t rp_store_bf16(float x) {
  return (uint16_t)(rp_bits_f32(rp_round_bf16(x)) >> 16);
}

/* f16's exponents have a bias that is 112 less than f32's, and its mantissa is 13 bits shorter. */
RP_INLINE float rp_load_f16(uint16_t x) {
  const int32_t magnitude = x & 0x7fff;
  const uint32_t normal = ((uint32_t)magnitude << 13) + ((magnitude < 0x7c00 ? 112u : 224u) << 23);
  const uint32_t denormal = rp_bits_f32((float)magnitude * 0x1p-24f);
  return rp_from_bits_f32((magnitude < 0x400 ? denormal : normal) | (uint32_t)(x & 0x8000) << 16);
}

RP_INLINE uint16_t rp_store_f16(float x) {
  const float size = __builtin_fabsf(x);
  const uint32_t bits = rp_bits_f32(size);
  const uint32_t normal = (bits - (112u << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  /* Floats from a half up are 2^-24 apart, as f16's denormals are, so the sum does the rounding. */
  const uint32_t denormal = rp_bits_f32(size + 0.5f) - rp_bits_f32(0.5f);
  const uint32_t nan = (bits & 0x1fff ? bits | 0x400000 : bits) >> 13 & 0x7fff;
  uint32_t result = size < 0x1p-14f ? denormal : normal;
  result = size >= 0x1p16f ? 0x7c00 : result;
  result = size != size ? nan : result;
  return (uint16_t)(result | (rp_bits_f32(x) >> 16 & 0x8000));
}

/* Adds and takes away a power of two whose neighbours are as far apart as those of x in f16. */
RP_INLINE float rp_round_f16(float x) {
  const float size = __builtin_fabsf(x), scale = size > 0x1p-14f ? size : 0x1p-14f;
  const float power = rp_from_bits_f32((rp_bits_f32(scale) & 0x7f800000) + (13u << 23));
  const float rounded = (size + power) - power;
  return __builtin_copysignf(size >= 65520 ? __builtin_inff() : rounded, x);
}

#endif
