#include "runtime/kernels/element.h"

#include "runtime/kernels/scalar/complex.h"
#include "runtime/kernels/scalar/half.h"
#include "runtime/kernels/scalar/narrow.h"

#define RP_SIZE_ROW(id, name, storage, compute, domain) sizeof(storage),
#define RP_DOMAIN_ROW(id, name, storage, compute, domain) rp_element_##domain,

int rp_element_size(rp_element element) {
  static const uint8_t sizes[] = {RP_ELEMENTS(RP_SIZE_ROW)};
  return sizes[element];
}

rp_element rp_element_domain(rp_element element) {
  static const uint8_t domains[] = {RP_ELEMENTS(RP_DOMAIN_ROW)};
  return (rp_element)domains[element];
}

#define RP_WIDE_s32 int32_t
#define RP_WIDE_u32 uint32_t
#define RP_WIDE_f32 float
#define RP_WIDEN_CASE(id, name, storage, compute, domain)                                          \
  case rp_element_##name:                                                                          \
    for (int64_t i = 0; i < count; i++)                                                            \
      ((RP_WIDE_##domain *)out)[i] = (RP_WIDE_##domain)rp_load_##name(((const storage *)in)[i]);   \
    break;
#define RP_NARROW_CASE(id, name, storage, compute, domain)                                         \
  case rp_element_##name:                                                                          \
    for (int64_t i = 0; i < count; i++)                                                            \
      ((storage *)out)[i] = rp_store_##name((compute)((const RP_WIDE_##domain *)in)[i]);           \
    break;
#define RP_HALVES(X) X(F16, f16, uint16_t, float, f32) X(BF16, bf16, uint16_t, float, f32)

#define RP_CONVERSION(attribute, name, cases)                                                      \
  attribute static void name(rp_element element, int64_t count, const void *restrict in,           \
                             void *restrict out) {                                                 \
    switch (element) {                                                                             \
      cases;                                                                                       \
    default: break;                                                                                \
    }                                                                                              \
  }
RP_CONVERSION(, widen_any, RP_NARROW_INTEGERS(RP_WIDEN_CASE) RP_NARROW_FLOATS(RP_WIDEN_CASE))
RP_CONVERSION(, narrow_any, RP_NARROW_INTEGERS(RP_NARROW_CASE) RP_NARROW_FLOATS(RP_NARROW_CASE))
RP_IF_AVX2(RP_CONVERSION(RP_FOR_AVX2, widen_half, RP_HALVES(RP_WIDEN_CASE)))
RP_IF_AVX2(RP_CONVERSION(RP_FOR_AVX2, narrow_half, RP_HALVES(RP_NARROW_CASE)))

void rp_widen_elements(rp_element element, int64_t count, const void *in, void *out) {
  void (*widen)(rp_element, int64_t, const void *, void *) = widen_any;
  RP_IF_AVX2(if (element >= rp_element_f16 && RP_HOST_HAS_AVX2) widen = widen_half;)
  widen(element, count, in, out);
}

void rp_narrow_elements(rp_element element, int64_t count, const void *in, void *out) {
  void (*narrow)(rp_element, int64_t, const void *, void *) = narrow_any;
  RP_IF_AVX2(if (element >= rp_element_f16 && RP_HOST_HAS_AVX2) narrow = narrow_half;)
  narrow(element, count, in, out);
}

typedef union {
  int32_t s32[RP_LANES];
  float f32[RP_LANES];
} widened_lanes;

#define RP_EACH(type, value)                                                                       \
  for (int64_t i = 0; i < count; i++) ((type *)out)[i] = value;                                    \
  break

void rp_count_elements(rp_element element, int64_t first, int64_t count, void *out) {
  widened_lanes wide;
  switch (element) {
  case rp_element_s32:
  case rp_element_u32: RP_EACH(uint32_t, (uint32_t)(first + i));
  case rp_element_s64:
  case rp_element_u64: RP_EACH(int64_t, first + i);
  case rp_element_f32: RP_EACH(float, (float)(first + i));
  case rp_element_f64: RP_EACH(double, (double)(first + i));
  case rp_element_c64: RP_EACH(rp_c64, rp_to_c64_s64(first + i));
  case rp_element_c128: RP_EACH(rp_c128, rp_to_c128_s64(first + i));
  case rp_element_pred: RP_EACH(uint8_t, first + i != 0);
  default:
    if (rp_element_domain(element) == rp_element_f32)
      for (int64_t i = 0; i < count; i++) wide.f32[i] = rp_to_narrow_s64(first + i);
    else
      rp_count_elements(rp_element_s32, first, count, wide.s32);
    rp_narrow_elements(element, count, &wide, out);
  }
}

static inline int64_t saturate_index(uint64_t x) { return x > INT64_MAX ? INT64_MAX : (int64_t)x; }

#define RP_INDEX_CASE(id, name, storage, compute, domain)                                          \
  case rp_element_##name:                                                                          \
    RP_EACH(int64_t, (int64_t)rp_load_##name(((const storage *)in)[offsets[i]]));

void rp_load_indices(rp_element element, int64_t count, const void *in, const int64_t *offsets,
                     int64_t *out) {
  switch (element) {
    RP_NARROW_INTEGERS(RP_INDEX_CASE)
  case rp_element_s32: RP_EACH(int64_t, ((const int32_t *)in)[offsets[i]]);
  case rp_element_u32: RP_EACH(int64_t, ((const uint32_t *)in)[offsets[i]]);
  case rp_element_s64: RP_EACH(int64_t, ((const int64_t *)in)[offsets[i]]);
  default: RP_EACH(int64_t, saturate_index(((const uint64_t *)in)[offsets[i]]));
  }
}

#define RP_ORDER_KEY(T, type, U)                                                                   \
  RP_INLINE U order_key_##T(type x, int total) {                                                   \
    const type merged = x != x ? (type)__builtin_nan("") : x == 0 ? 0 : x;                         \
    return (U)rp_rank_##T(total ? x : merged) ^ ~((U)-1 >> 1);                                     \
  }
RP_ORDER_KEY(f32, float, uint32_t)
RP_ORDER_KEY(f64, double, uint64_t)

void rp_order_elements(rp_element element, int total, int64_t count, const void *in,
                       uint64_t *out) {
  widened_lanes wide;
  const rp_element domain = rp_element_domain(element);
  if (domain != element) {
    rp_widen_elements(element, count, in, &wide);
    in = &wide;
  }
  switch (domain) {
  case rp_element_s32: RP_EACH(uint64_t, ((const uint32_t *)in)[i] ^ 0x80000000);
  case rp_element_u32: RP_EACH(uint64_t, ((const uint32_t *)in)[i]);
  case rp_element_s64: RP_EACH(uint64_t, ((const uint64_t *)in)[i] ^ (uint64_t)1 << 63);
  case rp_element_u64: RP_EACH(uint64_t, ((const uint64_t *)in)[i]);
  case rp_element_f32: RP_EACH(uint64_t, order_key_f32(((const float *)in)[i], total));
  default: RP_EACH(uint64_t, order_key_f64(((const double *)in)[i], total));
  }
}
