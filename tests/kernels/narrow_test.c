/* Converts every value of each narrow float, and every tie between two with its neighbours, and
 * compares with the codec's conversions, which work on integers alone. */
#include <math.h>
#include <stdio.h>

#include "codec/value/minifloat.h"
#include "tests/support/ops.h"

typedef struct {
  const char *name;
  int bits;
  rp_minifloat format;
} narrow_type;

/* For each value: itself, and the tie above it from below, exactly, and from above. */
#define PROBES 4

static void fill_probes(const narrow_type *type, float *singles, double *doubles) {
  for (uint32_t code = 0; code < 1u << type->bits; code++, singles += PROBES, doubles += PROBES) {
    const double x = rp_minifloat_decode(type->format, code);
    const double step = (double)ulp_of(rp_type_from_name(type->name), isfinite(x) ? x : 1);
    const double tie = x + copysign(step / 2, x);
    const double wide[] = {x, nextafter(tie, 0), tie, nextafter(tie, 2 * tie)};
    const float single[] = {(float)x, nextafterf((float)tie, 0), (float)tie,
                            nextafterf((float)tie, (float)(2 * tie))};
    memcpy(doubles, wide, sizeof wide);
    memcpy(singles, single, sizeof single);
  }
}

static void assert_same(double got, double want, const char *what, double of) {
  if ((isnan(got) && isnan(want)) || (got == want && !signbit(got) == !signbit(want))) return;
  fail_msg("%s of %a: got %a, want %a", what, of, got, want);
}

static void check_results(const narrow_type *type, rp_literal *const *in, const rp_literal *out) {
  static const char *const names[] = {"from f32", "from f64", "through f32"};
  for (int64_t i = 0; i < PROBES << type->bits; i++) {
    for (int k = 0; k < 3; k++) {
      const double x = float_at(in[k % 2], i);
      assert_same(float_at(rp_literal_element(out, k), i),
                  rp_minifloat_decode(type->format, rp_minifloat_encode(type->format, x)), names[k],
                  x);
    }
    const double code = float_at(in[2], i / PROBES);
    assert_same(float_at(rp_literal_element(out, 3), i / PROBES), code, "to f32", code);
  }
}

static void every_value_and_tie(void **state) {
  const narrow_type *type = *state;
  const int count = 1 << type->bits;
  char f32[32], f64[32], narrow[32], codes[32], text[1024];
  snprintf(f32, sizeof f32, "f32[%d]", PROBES * count);
  snprintf(f64, sizeof f64, "f64[%d]", PROBES * count);
  snprintf(narrow, sizeof narrow, "%s[%d]", type->name, PROBES * count);
  snprintf(codes, sizeof codes, "%s[%d]", type->name, count);
  snprintf(text, sizeof text,
           "HloModule narrow\nENTRY main {\n"
           "a = %s parameter(0)\n b = %s parameter(1)\n c = %s parameter(2)\n"
           "x = %s convert(a)\n y = %s convert(b)\n z = %s convert(x)\n w = f32[%d] convert(c)\n"
           "ROOT all = (%s, %s, %s, f32[%d]) tuple(x, y, z, w)\n}\n",
           f32, f64, codes, narrow, narrow, f32, count, narrow, narrow, f32, count);
  rp_literal *in[] = {new_array(f32), new_array(f64), new_array(codes)};
  fill_probes(type, rp_literal_mutable_data(in[0]), rp_literal_mutable_data(in[1]));
  for (int code = 0; code < count; code++) {
    if (type->bits == 16)
      ((uint16_t *)rp_literal_mutable_data(in[2]))[code] = (uint16_t)code;
    else
      ((uint8_t *)rp_literal_mutable_data(in[2]))[code] = (uint8_t)code;
  }
  for (EACH_BACKEND(backend)) {
    /* Only types with f32's exponents have values that flushing touches. */
    const rp_client_options options = {.backend = backend,
                                       .keep_denormals = type->format.exponent_bits == 8};
    rp_literal *out = run_hlo(options, text, in, 3);
    check_results(type, in, out);
    rp_literal_release(out);
  }
  for (int k = 0; k < 3; k++) rp_literal_release(in[k]);
}

#define TYPE_TEST(id, name, exponent_bits, mantissa_bits, bias, family)                            \
  {#name, every_value_and_tie, NULL, NULL,                                                         \
   &(narrow_type){#name, rp_type_bits(RP_TYPE_##id), rp_##name##_format()}},

int main(void) {
  const struct CMUnitTest tests[] = {RP_MINIFLOATS(TYPE_TEST)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
