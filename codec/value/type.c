/* What the tables of types say. */
#include <math.h>

#include "codec/value/element.h"
#include "codec/value/shape.h"

typedef struct {
  const char *name;
  rp_type_kind kind;
  int bits;
} type_row;

#define TYPE_ROW(id, value, name, kind, bits) [value] = {#name, RP_KIND_##kind, bits},
static const type_row types[RP_TYPE_END] = {[RP_TYPE_TUPLE] = {"tuple", RP_KIND_NONE, 0},
                                            [RP_TYPE_TOKEN] = {"token", RP_KIND_NONE, 0},
                                            RP_ELEMENT_TYPES(TYPE_ROW)};

#define MINIFLOAT_ROW(id, name, exponent_bits, mantissa_bits, bias, family)                        \
  [RP_TYPE_##id] = {exponent_bits, mantissa_bits, bias, RP_MINIFLOAT_##family},
static const rp_minifloat minifloats[RP_TYPE_END] = {RP_MINIFLOATS(MINIFLOAT_ROW)};

static unsigned row_of(rp_type type) { return (unsigned)type < RP_TYPE_END ? (unsigned)type : 0; }

const char *rp_type_name(rp_type type) {
  const char *name = types[row_of(type)].name;
  return name ? name : "invalid";
}

rp_type rp_type_from_name(const char *name) {
  for (int type = 0; type < RP_TYPE_END; type++)
    if (types[type].name && strcmp(types[type].name, name) == 0) return (rp_type)type;
  return RP_TYPE_INVALID;
}

rp_type_kind rp_type_kind_of(rp_type type) { return types[row_of(type)].kind; }

int rp_type_bits(rp_type type) { return types[row_of(type)].bits; }

size_t rp_type_size(rp_type type) { return (size_t)(rp_type_bits(type) + 7) / 8; }

const rp_minifloat *rp_type_minifloat(rp_type type) {
  const rp_minifloat *format = &minifloats[row_of(type)];
  return format->exponent_bits ? format : NULL;
}

rp_type rp_type_part(rp_type type) {
  return type == RP_TYPE_C64 ? RP_TYPE_F32 : type == RP_TYPE_C128 ? RP_TYPE_F64 : type;
}

double rp_type_epsilon(rp_type type) {
  const rp_minifloat *format = rp_type_minifloat(type);
  if (format) return ldexp(1, -format->mantissa_bits);
  type = rp_type_part(type);
  return type == RP_TYPE_F32 ? 0x1p-23 : type == RP_TYPE_F64 ? 0x1p-52 : 0;
}
