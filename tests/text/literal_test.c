#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "codec/text/text.h"
#include "codec/value/element.h"
#include "tests/support/values.h"

static rp_buffer text_of(const rp_literal *literal) {
  rp_env env = test_env();
  rp_buffer text = rp_buffer_make(&env);
  assert_ok(rp_literal_print(literal, rp_buffer_as_sink(&text), NULL, &test_error));
  return text;
}

/* Releases the literal. */
static void assert_reads_back(rp_literal *literal) {
  rp_buffer text = text_of(literal);
  assert_literal_is(literal, text.data);
  rp_buffer_free(&text);
}

static void assert_respelled(const char *typed, const char *want) {
  rp_literal *literal = literal_of(typed);
  rp_buffer text = text_of(literal);
  assert_string_equal(text.data, want);
  rp_buffer_free(&text);
  assert_reads_back(literal);
}

static uint64_t scalar_bits(const char *text) {
  rp_literal *literal = literal_of(text);
  uint64_t bits =
      rp_load_bits(rp_literal_data(literal), rp_type_size(rp_literal_shape(literal)->type));
  rp_literal_release(literal);
  return bits;
}

static void numbers_have_known_bits(void **state) {
  static const struct {
    const char *text;
    uint64_t bits;
  } cases[] = {
      {"f32[] 0.1", 0x3dcccccd},
      {"f32[] -0", 0x80000000},
      {"f32[] 1e-45", 1},
      {"f32[] 1e-50", 0},
      {"f32[] 3.40282347e+38", 0x7f7fffff},
      {"f32[] NaN", 0x7fc00000},
      {"f32[] -nan(0x1)", 0xff800001},
      {"f32[] -Infinity", 0xff800000},
      {"f64[] 4.9e-324", 1},
      {"f64[] 1.7976931348623157e308", 0x7fefffffffffffff},
      {"f64[] 9007199254740993", 0x4340000000000000},
      {"f64[] 9007199254740993.000000000000000000001", 0x4340000000000001},
      {"f64[] 0.00000000000000000000000000000001e32", 0x3ff0000000000000},
      {"f64[] 4503599627370497.5", 0x4330000000000002},
      {"f64[] 4503599627370496.5", 0x4330000000000000},
      {"f64[] 0e99999999999999999999", 0},
      {"f16[] 65519", 0x7bff},
      {"bf16[] 1.00390625", 0x3f80},
      {"f8e4m3fn[] -nan", 0xff},
      {"f8e5m2fnuz[] nan", 0x80},
      {"f8e8m0fnu[] .5", 126},
      {"f4e2m1fn[] -6.9", 0xf},
      {"s1[] -1", 1},
      {"s4[] -4", 0xc},
      {"s32[] 1e3", 1000},
      {"s32[] +2.50e1", 25},
      {"u8[] -0", 0},
      {"s64[] -9223372036854775808", (uint64_t)1 << 63},
      {"u64[] 18446744073709551615.0", UINT64_MAX},
      {"pred[] True", 1},
      {"c64[] (1, -2)", 0xc00000003f800000},
  };
  (void)state;
  for (size_t i = 0; i < RP_COUNT(cases); i++)
    assert_int_equal(scalar_bits(cases[i].text), cases[i].bits);
}

static void printing_is_short_and_exact(void **state) {
  static const char *const texts[] = {
      "f32[4] {0.1, -0.0, 1e+10, 123456792}",
      "f32[4] {0.0001, 1e-05, 1e-45, 3.4028234e+38}",
      "f64[4] {0.1, 0.30000000000000004, 5e-324, 1e+23}",
      "f64[2] {1234567890123, 2.2250738585072014e-308}",
      "f16[4] {65504, 0.1, nan, -nan(0x3ff)}",
      "c128[1] {(inf, -inf)}",
      "pred[2] {true, false}",
      "s32[2,3]{0,1} {{1, 2, 3}, {4, 5, 6}}",
      "u8[1]{0:T(8,*)(2)L(4)E(8)S(1)M(2)} {0}",
      "s8[]{:S(1)} -128",
      "f32[2,0] {{}, {}}",
      "f32[1000000000,0] {...}",
      "s32[<=3,2](1,2) {{1, 2}}",
      "s32[<=3](1) {1, 0, 7}",
      "s32[<=2] {1, 2}",
      "(s32[] 1, (), (token[], f32[0] {}))",
      "s8[3,6] {\n  {0, 1, 2, 3, 4, 5},\n  {0, 1, 2, 3, 4, 5},\n  {0, 1, 2, 3, 4, 5}\n}",
      "s8[17] {\n  0, 1, 2, 3, 4, 5, 6, 7,\n  0, 1, 2, 3, 4, 5, 6, 7,\n  8\n}",
  };
  (void)state;
  for (size_t i = 0; i < RP_COUNT(texts); i++) assert_respelled(texts[i], texts[i]);
}

static void typed_forms_are_read(void **state) {
  (void)state;
  assert_respelled("\xef\xbb\xbf f32 [ 2 ]\r\n{ 1. ,\t/* two */ 2, } // done", "f32[2] {1, 2}");
  assert_respelled("F32[2,2] [[1 2] [3 4]]", "f32[2,2] {{1, 2}, {3, 4}}");
  assert_respelled("s32[1]{0}", "s32[1] {0}");
  assert_respelled("s32[1]{0} {0}", "s32[1] {0}");
  assert_respelled("(f32[1], (s32[])) ({1}, (2))", "(f32[1] {1}, (s32[] 2))");
  assert_respelled("(\ntoken,\npred[2] {1, 0}\n)", "(token[], pred[2] {true, false})");
  assert_respelled("c64[] 2", "c64[] (2, 0)");
  assert_respelled("f32[2,0] {}", "f32[2,0] {{}, {}}");
}

static void values_lie_in_their_layout(void **state) {
  (void)state;
  rp_literal *literal = literal_of("u8[2,3]{0,1} {{1, 2, 3}, {4, 5, 6}}");
  assert_memory_equal(rp_literal_data(literal), "\1\4\2\5\3\6", 6);
  rp_literal_release(literal);
}

static void bad_text_is_refused(void **state) {
  static const struct {
    const char *text, *words;
  } cases[] = {
      {"s8[2] {1,\n 300}", "line 2, column 2: 300 is out of range for s8\n   300}\n   ^"},
      {"s8[] -129", "out of range for s8"},
      {"u8[] -1", "out of range for u8"},
      {"s1[] 1", "out of range for s1"},
      {"pred[] 2", "out of range for pred"},
      {"u64[] 18446744073709551616", "out of range for u64"},
      {"s64[] 1e999999999999", "out of range for s64"},
      {"s32[] 1.5", "1.5 is not a whole number"},
      {"s32[] nan", "expected a number"},
      {"f32[] 1e39", "out of range for f32"},
      {"f64[] 1e309", "out of range for f64"},
      {"f16[] 65520", "out of range for f16"},
      {"f4e2m1fn[] 7", "out of range for f4e2m1fn"},
      {"f8e8m0fnu[] 0", "out of range"},
      {"f8e4m3fn[] inf", "inf is not a value of f8e4m3fn"},
      {"f4e2m1fn[] nan", "not a value of"},
      {"f16[] nan(0x400)", "not a value of f16"},
      {"f32[] nan(0x0)", "cannot be zero"},
      {"f32[] 1.5f", "expected a number, found '1.5f'"},
      {"f32[] 1,5", "expected the end of the literal"},
      {"f32[2] {1}", "too few values"},
      {"f32[1] {1, 2}", "too many values"},
      {"f32[2] {1, 2", "found the end of the text"},
      {"f32[2,2] {1, 2, 3, 4}", "expected '{'"},
      {"f32[100000000000] {1}", "too few values"},
      {"f32[99] {...}", "--xla_dump_large_constants"},
      {"f32[<=2](3) {1, 2}", "cannot have the size 3"},
      {"f32[2,2]{0,0} {{1, 2}, {3, 4}}", "dimension 0 twice"},
      {"float[2] {1, 2}", "'float' is not an element type"},
      {"f32[] /* 1", "never closed"},
      {"\xff\xfes", "UTF-16"},
      {"f32[] \x1b[1m", "the byte 0x1b\n  f32[] ?[1m"},
      {"", "expected a shape"},
  };
  (void)state;
  for (size_t i = 0; i < RP_COUNT(cases); i++) {
    rp_literal *literal;
    assert_fails(rp_literal_parse(text_bytes(cases[i].text), NULL, &literal, &test_error),
                 RP_INVALID, cases[i].words);
    assert_null(literal);
  }
}

static void limits_hold(void **state) {
  (void)state;
  assert_reads_back(nested_tuple(RP_MAX_DEPTH));
  static char deep[100000];
  rp_literal *literal;
  memset(deep, '(', sizeof deep);
  assert_fails(rp_literal_parse((rp_bytes){deep, sizeof deep}, NULL, &literal, &test_error),
               RP_LIMIT, "512");
  rp_options small = {.struct_size = sizeof small, .max_memory = 1 << 20};
  assert_fails(rp_literal_parse(BYTES("f32[<=1000000](0) {}"), &small, &literal, &test_error),
               RP_NO_MEMORY, "limit");
  assert_fails(rp_literal_parse(BYTES("(u8[<=600000](0) {}, u8[<=600000](0) {})"), &small, &literal,
                                &test_error),
               RP_NO_MEMORY, "limit");
  assert_fails(rp_literal_parse(BYTES("f32[?] {}"), NULL, &literal, &test_error), RP_UNSUPPORTED,
               "no bound");
}

static void every_narrow_value_reads_back(void **state) {
  (void)state;
  for (size_t t = 0; t < RP_COUNT(element_types); t++) {
    rp_type type = element_types[t];
    if (rp_type_size(type) > 2 || type == RP_TYPE_PRED) continue;
    int64_t count = (int64_t)1 << rp_type_bits(type);
    rp_literal *all;
    assert_ok(rp_literal_create(&(rp_shape){.type = type, .count = 1, .dims = &count}, NULL, &all,
                                &test_error));
    char *data = rp_literal_mutable_data(all);
    for (int64_t i = 0; i < count; i++)
      rp_store_bits(data + (size_t)i * rp_type_size(type), rp_type_size(type), (uint64_t)i);
    assert_reads_back(all);
  }
}

static void random_arrays_read_back(void **state) {
  uint64_t seed = 1;
  (void)state;
  for (int round = 0; round < 40; round++)
    for (size_t t = 0; t < RP_COUNT(element_types); t++)
      assert_reads_back(random_array(element_types[t], round % 2, &seed));
}

static int significant_digits(const char *number) {
  int count = 0, zeros = 0;
  for (; *number && *number != 'e'; number++) {
    if (*number < '0' || *number > '9' || (*number == '0' && count == 0)) continue;
    zeros = *number == '0' ? zeros + 1 : 0;
    count++;
  }
  return count - zeros;
}

/* The C library is the reference: it reads our digits as the same number, and needs no fewer. */
static void doubles_agree_with_libc(void **state) {
  uint64_t seed = 2;
  (void)state;
  for (int round = 0; round < 5000; round++) {
    uint64_t bits = next_random(&seed) % ((uint64_t)0x7ff << 52);
    double value;
    memcpy(&value, &bits, sizeof value);
    rp_literal *literal;
    assert_ok(rp_literal_borrow(&(rp_shape){.type = RP_TYPE_F64}, &value, NULL, NULL, NULL,
                                &literal, &test_error));
    rp_buffer text = text_of(literal);
    const char *number = text.data + strlen("f64[] ");
    assert_true(strtod(number, NULL) == value);
    char shorter[400];
    snprintf(shorter, sizeof shorter, "%.*e", RP_MAX(significant_digits(number) - 2, 0), value);
    assert_true(significant_digits(number) == 1 || strtod(shorter, NULL) != value);
    rp_buffer_free(&text);
    rp_literal_release(literal);
  }
}

static void decimals_round_as_in_libc(void **state) {
  uint64_t seed = 3;
  (void)state;
  for (int round = 0; round < 50000; round++) {
    uint64_t digits = next_random(&seed);
    digits >>= next_random(&seed) % 3 ? next_random(&seed) % 12 : next_random(&seed) % 64;
    char text[64];
    snprintf(text, sizeof text, "f64[] %" PRIu64 "e%d", digits, round % 61 - 30);
    double want = strtod(text + strlen("f64[] "), NULL);
    assert_int_equal(scalar_bits(text), rp_load_bits(&want, sizeof want));
  }
}

static void a_decimal_comma_changes_nothing(void **state) {
  if (!setlocale(LC_NUMERIC, "de_DE.UTF-8") && !setlocale(LC_NUMERIC, "fr_FR.UTF-8")) skip();
  numbers_have_known_bits(state);
  printing_is_short_and_exact(state);
  setlocale(LC_NUMERIC, "C");
}

static void parts_of_a_larger_text(void **state) {
  rp_env env = test_env();
  rp_arena arena = rp_arena_make(&env);
  rp_cursor cursor =
      rp_cursor_make(BYTES("\"a\\n\\x41\\101\\u00e9\\0\" f32[2]{0}\ns8[] 1\ns8[] x"));
  rp_bytes string;
  rp_shape shape;
  rp_literal *literal;
  (void)state;
  assert_ok(rp_read_string(&cursor, &arena, &string, &env));
  assert_same_bytes(string, BYTES("a\nAA\xc3\xa9\0"));
  assert_ok(rp_read_shape(&cursor, &arena, &shape, &env));
  assert_true(rp_shape_equal(&shape, &ARRAY_SHAPE(F32, 2)));
  assert_ok(rp_read_literal(&cursor, &literal, &env));
  assert_literal_is(literal, "s8[] 1");
  assert_fails(rp_read_literal(&cursor, &literal, &env), RP_INVALID, "line 3, column 6");
  rp_arena_free(&arena);
}

static bool discard(void *context, const void *data, size_t size) {
  return context || data || size;
}

static rp_status parse_and_print(const rp_options *opts, void *text) {
  rp_literal *literal;
  RP_TRY(rp_literal_parse(text_bytes(text), opts, &literal, &test_error));
  rp_status status = rp_literal_print(literal, (rp_sink){discard, NULL}, opts, &test_error);
  rp_literal_release(literal);
  return status;
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  fail_each_allocation(parse_and_print, "(f32[<=2]{0:T(2)}(1) {1}, (token[], s8[] 1), ())");
  fail_each_allocation(parse_and_print, "(f32[2], (s8[])) ({1, 2}, (3))");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers_have_known_bits),
      cmocka_unit_test(printing_is_short_and_exact),
      cmocka_unit_test(typed_forms_are_read),
      cmocka_unit_test(values_lie_in_their_layout),
      cmocka_unit_test(bad_text_is_refused),
      cmocka_unit_test(limits_hold),
      cmocka_unit_test(every_narrow_value_reads_back),
      cmocka_unit_test(random_arrays_read_back),
      cmocka_unit_test(doubles_agree_with_libc),
      cmocka_unit_test(decimals_round_as_in_libc),
      cmocka_unit_test(a_decimal_comma_changes_nothing),
      cmocka_unit_test(parts_of_a_larger_text),
      cmocka_unit_test(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
