#include "codec/value/element.h"

#include <math.h>

static uint64_t load(const void *data, int64_t index, size_t size) {
  const char *from = (const char *)data + (size_t)index * size;
  switch (size) {
  case 1: return rp_load_bits(from, 1);
  case 2: return rp_load_bits(from, 2);
  case 4: return rp_load_bits(from, 4);
  case 8: return rp_load_bits(from, 8);
  default: return 0;
  }
}

static void store(void *data, int64_t index, size_t size, uint64_t bits) {
  rp_store_bits((char *)data + (size_t)index * size, size, bits);
}

static uint64_t low_bits(int count) { return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX; }

static double load_float(rp_type type, const void *data, int64_t index) {
  if (type == RP_TYPE_F64) return ((const double *)data)[index];
  if (type == RP_TYPE_F32) return ((const float *)data)[index];
  return rp_minifloat_decode(*rp_type_minifloat(type),
                             (uint32_t)load(data, index, rp_type_size(type)));
}

static void store_float(rp_type type, void *data, int64_t index, double value) {
  if (type == RP_TYPE_F64)
    ((double *)data)[index] = value;
  else if (type == RP_TYPE_F32)
    ((float *)data)[index] = (float)value;
  else
    store(data, index, rp_type_size(type), rp_minifloat_encode(*rp_type_minifloat(type), value));
}

int64_t rp_element_integer(rp_type type, const void *data, int64_t index) {
  int width = rp_type_bits(type);
  uint64_t bits = load(data, index, rp_type_size(type)) & low_bits(width);
  if (rp_type_kind_of(type) == RP_KIND_SIGNED && bits >> (width - 1)) bits |= ~low_bits(width);
  return (int64_t)bits;
}

double rp_element_real(rp_type type, const void *data, int64_t index) {
  switch (rp_type_kind_of(type)) {
  case RP_KIND_PRED:
  case RP_KIND_UNSIGNED: return (double)(uint64_t)rp_element_integer(type, data, index);
  case RP_KIND_SIGNED: return (double)rp_element_integer(type, data, index);
  case RP_KIND_FLOAT: return load_float(type, data, index);
  case RP_KIND_COMPLEX: return load_float(rp_type_part(type), data, 2 * index);
  case RP_KIND_NONE: break;
  }
  return 0;
}

double rp_element_imag(rp_type type, const void *data, int64_t index) {
  if (rp_type_kind_of(type) != RP_KIND_COMPLEX) return 0;
  return load_float(rp_type_part(type), data, 2 * index + 1);
}

static uint64_t saturate(double value, int width, bool is_signed) {
  int magnitude_bits = width - is_signed;
  double end = ldexp(1, magnitude_bits);
  if (isnan(value)) return 0;
  if (value >= end) return low_bits(magnitude_bits);
  if (!is_signed) return value > 0 ? (uint64_t)value : 0;
  return value <= -end ? ~low_bits(magnitude_bits) : (uint64_t)(int64_t)value;
}

void rp_element_set(rp_type type, void *data, int64_t index, double real, double imag) {
  rp_type_kind kind = rp_type_kind_of(type);
  switch (kind) {
  case RP_KIND_PRED: store(data, index, 1, real != 0); break;
  case RP_KIND_SIGNED:
  case RP_KIND_UNSIGNED:
    store(data, index, rp_type_size(type),
          saturate(real, rp_type_bits(type), kind == RP_KIND_SIGNED) &
              low_bits(rp_type_bits(type)));
    break;
  case RP_KIND_FLOAT: store_float(type, data, index, real); break;
  case RP_KIND_COMPLEX:
    store_float(rp_type_part(type), data, 2 * index, real);
    store_float(rp_type_part(type), data, 2 * index + 1, imag);
    break;
  case RP_KIND_NONE: break;
  }
}

void rp_element_set_integer(rp_type type, void *data, int64_t index, int64_t value) {
  rp_type_kind kind = rp_type_kind_of(type);
  if (kind == RP_KIND_SIGNED || kind == RP_KIND_UNSIGNED) {
    store(data, index, rp_type_size(type), (uint64_t)value & low_bits(rp_type_bits(type)));
  } else if (rp_type_part(type) == RP_TYPE_F64) {
    rp_element_set(type, data, index, (double)value, 0);
  } else {
    double magnitude = rp_minifloat_widen_integer(value < 0 ? -(uint64_t)value : (uint64_t)value);
    rp_element_set(type, data, index, value < 0 ? -magnitude : magnitude, 0);
  }
}

/* The bits of an element's byte that must be zero. */
static uint8_t spare_bits(rp_type type) {
  return (uint8_t)~low_bits(type == RP_TYPE_PRED ? 1 : rp_type_bits(type));
}

bool rp_elements_are_clean(rp_type type, const void *data, size_t count) {
  uint64_t spare = spare_bits(type) * 0x0101010101010101u, seen = 0;
  if (!spare) return true;
  const uint8_t *bytes = data;
  size_t i = 0;
  for (; i + 8 <= count; i += 8) seen |= rp_load_bits(bytes + i, 8);
  for (; i < count; i++) seen |= bytes[i];
  return !(seen & spare);
}

void rp_elements_clean(rp_type type, void *data, size_t count) {
  if (rp_elements_are_clean(type, data, count)) return;
  uint8_t *bytes = data, kept = (uint8_t)~spare_bits(type);
  for (size_t i = 0; i < count; i++)
    bytes[i] = type == RP_TYPE_PRED ? bytes[i] != 0 : bytes[i] & kept;
}
