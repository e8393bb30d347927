#include <math.h>

#include "codec/value/element.h"
#include "tests/support/values.h"

static void names_and_sizes(void **state) {
  (void)state;
  for (size_t i = 0; i < RP_COUNT(element_types); i++) {
    rp_type type = element_types[i];
    assert_int_equal(rp_type_from_name(rp_type_name(type)), type);
    const rp_minifloat *format = rp_type_minifloat(type);
    assert_int_equal(format != NULL,
                     rp_type_kind_of(type) == RP_KIND_FLOAT && rp_type_bits(type) < 32);
    if (format)
      assert_int_equal(rp_type_bits(type), format->exponent_bits + format->mantissa_bits +
                                               (format->family != RP_MINIFLOAT_SCALE));
  }
  assert_string_equal(rp_type_name((rp_type)-1), "invalid");
  assert_int_equal(rp_type_from_name("f33"), RP_TYPE_INVALID);
  assert_int_equal(rp_type_size(RP_TYPE_S4), 1);
  assert_int_equal(rp_type_size(RP_TYPE_TOKEN), 0);
  assert_true(rp_type_epsilon(RP_TYPE_BF16) == 0x1p-7 && rp_type_epsilon(RP_TYPE_C64) == 0x1p-23);
  assert_true(rp_type_epsilon(RP_TYPE_S32) == 0);
}

static void ends_of_each_range(void **state) {
  (void)state;
  static const struct {
    rp_type type;
    uint32_t nan, overflow;
    double least, largest;
  } rows[] = {
      {RP_TYPE_F4E2M1FN, 0x8, 0x7, 0.5, 6},
      {RP_TYPE_F6E2M3FN, 0x20, 0x1f, 0.125, 7.5},
      {RP_TYPE_F6E3M2FN, 0x20, 0x1f, 0.0625, 28},
      {RP_TYPE_F8E3M4, 0x78, 0x70, 0x1p-6, 15.5},
      {RP_TYPE_F8E4M3, 0x7c, 0x78, 0x1p-9, 240},
      {RP_TYPE_F8E4M3FN, 0x7f, 0x7f, 0x1p-9, 448},
      {RP_TYPE_F8E4M3FNUZ, 0x80, 0x80, 0x1p-10, 240},
      {RP_TYPE_F8E4M3B11FNUZ, 0x80, 0x80, 0x1p-13, 30},
      {RP_TYPE_F8E5M2, 0x7e, 0x7c, 0x1p-16, 57344},
      {RP_TYPE_F8E5M2FNUZ, 0x80, 0x80, 0x1p-17, 57344},
      {RP_TYPE_F8E8M0FNU, 0xff, 0xff, 0x1p-127, 0x1p127},
      {RP_TYPE_F16, 0x7e00, 0x7c00, 0x1p-24, 65504},
      {RP_TYPE_BF16, 0x7fc0, 0x7f80, 0x1p-133, 0x1.fep127},
  };
  for (size_t i = 0; i < RP_COUNT(rows); i++) {
    rp_minifloat format = *rp_type_minifloat(rows[i].type);
    assert_true(rp_minifloat_decode(format, format.mantissa_bits > 0) == rows[i].least);
    assert_true(rp_minifloat_decode(format, rp_minifloat_largest(format)) == rows[i].largest);
    assert_int_equal(rp_minifloat_encode(format, NAN), rows[i].nan);
    assert_int_equal(rp_minifloat_encode(format, INFINITY), rows[i].overflow);
    assert_int_equal(rp_minifloat_encode(format, 2 * rows[i].largest), rows[i].overflow);
    assert_int_equal(rp_minifloat_encode(format, 0x1p-1074), 0);
  }
  assert_int_equal(rp_f8e4m3fn_encode(464), 0x7e); /* a tie, and 448 is even */
  assert_int_equal(rp_f8e4m3fn_encode(-465), 0xff);
  assert_int_equal(rp_f16_encode(-0.0), 0x8000);
  assert_int_equal(rp_f8e5m2fnuz_encode(-1e-30), 0);
  assert_true(isnan(rp_f8e5m2fnuz_decode(0x80)));
  assert_int_equal(rp_f8e8m0fnu_encode(0), 0xff);
  assert_int_equal(rp_f8e8m0fnu_encode(-1), 0xff);
  assert_int_equal(rp_f16_encode(rp_f16_decode(0xfe12)), 0xfe12);
}

/* Just off a tie is where rounding through float would go wrong. */
static void every_number_and_every_tie(void **state) {
  (void)state;
  for (size_t i = 0; i < RP_COUNT(element_types); i++) {
    if (!rp_type_minifloat(element_types[i])) continue;
    rp_minifloat format = *rp_type_minifloat(element_types[i]);
    for (uint32_t bits = 0; bits < rp_minifloat_largest(format); bits++) {
      double low = rp_minifloat_decode(format, bits), high = rp_minifloat_decode(format, bits + 1);
      double tie = (low + high) / 2;
      assert_int_equal(rp_minifloat_encode(format, low), bits);
      assert_int_equal(rp_minifloat_encode(format, nextafter(tie, low)), bits);
      assert_int_equal(rp_minifloat_encode(format, nextafter(tie, high)), bits + 1);
      assert_int_equal(rp_minifloat_encode(format, tie),
                       bits + (bits % 2 || !format.mantissa_bits));
      if (format.family != RP_MINIFLOAT_SCALE)
        assert_true(rp_minifloat_decode(format, rp_minifloat_encode(format, -high)) == -high);
    }
  }
}

static void elements_as_numbers(void **state) {
  (void)state;
  double data[4] = {0};
  for (size_t i = 0; i < RP_COUNT(element_types); i++) {
    rp_type type = element_types[i];
    double one = type == RP_TYPE_S1 ? -1 : 1;
    rp_element_set(type, data, 1, one, 2);
    assert_true(rp_element_real(type, data, 1) == one);
    assert_true(rp_element_imag(type, data, 1) ==
                (rp_type_kind_of(type) == RP_KIND_COMPLEX ? 2 : 0));
  }
  static const struct {
    rp_type type;
    double given;
    int64_t want;
  } rows[] = {{RP_TYPE_S8, 300, 127},         {RP_TYPE_S4, -9, -8},
              {RP_TYPE_S32, -2.9, -2},        {RP_TYPE_U8, -1, 0},
              {RP_TYPE_S32, NAN, 0},          {RP_TYPE_U64, INFINITY, -1},
              {RP_TYPE_S64, 1e19, INT64_MAX}, {RP_TYPE_S64, -1e19, INT64_MIN},
              {RP_TYPE_PRED, 0.5, 1}};
  for (size_t i = 0; i < RP_COUNT(rows); i++) {
    rp_element_set(rows[i].type, data, 0, rows[i].given, 0);
    assert_int_equal(rp_element_integer(rows[i].type, data, 0), rows[i].want);
  }
  rp_element_set_integer(RP_TYPE_S4, data, 0, -4);
  assert_int_equal(*(uint8_t *)data, 0x0c);
  /* Through a double, this would become a tie and round down. */
  rp_element_set_integer(RP_TYPE_BF16, data, 0, ((int64_t)0x101 << 52) + 1);
  assert_true(rp_element_real(RP_TYPE_BF16, data, 0) == 0x102p52);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_and_sizes), cmocka_unit_test(ends_of_each_range),
      cmocka_unit_test(every_number_and_every_tie), cmocka_unit_test(elements_as_numbers)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
