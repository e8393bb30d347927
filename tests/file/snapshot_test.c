/* Snapshots: XLA's own, and unoptimized ones in both forms. */

#include "codec/file/framed.h"
#include "codec/proto/literal_proto.h"
#include "tests/support/bundles.h"

#define PROGRAMS RP_SOURCE_DIR "/tests/data/programs/"
enum { HLO = 1, ARGUMENTS = 2, RESULT = 3 };

static void add_literal(rp_buffer *out, uint32_t number, const char *text) {
  rp_env env = test_env();
  rp_literal *literal = literal_of(text);
  assert_ok(rp_literal_to_wire(literal, number, out, &env));
  rp_literal_release(literal);
}

/* A snapshot of x + y, with so many arguments, and a result unless that is NULL. */
static rp_buffer snapshot_with(int arguments, const char *result) {
  rp_bundle *bundle = bundle_of("function {" ADD_MODULE "}");
  rp_buffer file = encoded(bundle, RP_FORMAT_SNAPSHOT_PB);
  for (int i = 0; i < arguments; i++) add_literal(&file, ARGUMENTS, "f32[2] {1, 2}");
  if (result) add_literal(&file, RESULT, result);
  rp_bundle_release(bundle);
  return file;
}

/* Frees `file`. */
static rp_status decode_snapshot(rp_buffer file, rp_bundle **out) {
  rp_status status = decode_as(RP_FORMAT_SNAPSHOT_PB, buffer_bytes(&file), NULL, out);
  rp_buffer_free(&file);
  return status;
}

static const rp_case *first_case(const rp_bundle *bundle) {
  return rp_function_case(rp_bundle_function(bundle, 0), 0);
}

static void a_recorded_program_survives_every_form(void **state) {
  (void)state;
  static const rp_format forms[] = {RP_FORMAT_SNAPSHOT_PB, RP_FORMAT_SNAPSHOT_PBTXT,
                                    RP_FORMAT_BUNDLE, RP_FORMAT_BUNDLE_TEXT};
  rp_bundle *original;
  assert_ok(rp_bundle_load(PROGRAMS "quantized_matmul.opt.snapshot.pb", NULL, NULL, &original,
                           &test_error));
  assert_int_equal(rp_bundle_function(original, 0)->optimized, 1);
  assert_non_null(first_case(original)->result);
  for (size_t i = 0; i < RP_COUNT(forms); i++) {
    rp_bundle *back;
    rp_buffer file = encoded(original, forms[i]);
    assert_ok(decode_as(forms[i], buffer_bytes(&file), NULL, &back));
    assert_same_bundle(back, original);
    rp_bundle_release(back);
    rp_buffer_free(&file);
  }
  rp_bundle_release(original);
}

static void an_empty_tuple_is_no_result_unless_it_is_the_result(void **state) {
  (void)state;
  rp_bundle *bundle;
  assert_ok(decode_snapshot(snapshot_with(2, "()"), &bundle));
  assert_null(first_case(bundle)->result);
  rp_bundle_release(bundle);
  rp_bundle *nothing = bundle_of("function { module { t = () tuple() } case { result = () } }");
  assert_ok(decode_snapshot(encoded(nothing, RP_FORMAT_SNAPSHOT_PB), &bundle));
  assert_value_is(first_case(bundle)->result, "()");
  rp_bundle_release(bundle);
  rp_bundle_release(nothing);
}

static void values_must_fit_the_module(void **state) {
  (void)state;
  rp_bundle *bundle;
  assert_ok(decode_snapshot(snapshot_with(0, NULL), &bundle));
  assert_null(first_case(bundle));
  rp_bundle_release(bundle);
  assert_fails(decode_snapshot(snapshot_with(1, NULL), &bundle), RP_INVALID,
               "it has 1 arguments, and the module takes 2");
  assert_fails(decode_snapshot(snapshot_with(3, NULL), &bundle), RP_INVALID, "it has 3 arguments");
  assert_fails(decode_snapshot(snapshot_with(2, "s32[] 1"), &bundle), RP_INVALID,
               "the recorded result is s32[]");
  rp_buffer twice = snapshot_with(2, "f32[2] {2, 4}");
  add_literal(&twice, RESULT, "f32[2] {2, 4}");
  assert_fails(decode_snapshot(twice, &bundle), RP_INVALID, "occurs twice");
}

static void another_module_can_stand_in(void **state) {
  (void)state;
  rp_env env = test_env();
  rp_buffer file = rp_buffer_make(&env);
  rp_wire_put_bytes(&file, HLO, BYTES("\x0a\x02\xff\xff"));
  add_literal(&file, ARGUMENTS, "f32[2] {1, 2}");
  add_literal(&file, ARGUMENTS, "f32[2] {3, 4}");
  rp_bundle *other = bundle_of("function {" ADD_MODULE "}"), *bundle;
  rp_load_options how = {.struct_size = sizeof how,
                         .format = RP_FORMAT_SNAPSHOT_PB,
                         .module = rp_bundle_function(other, 0)->module};
  assert_ok(rp_bundle_decode(buffer_bytes(&file), &how, NULL, &bundle, &test_error));
  assert_ptr_equal(rp_bundle_function(bundle, 0)->module, how.module);
  assert_value_is(first_case(bundle)->arguments[1], "f32[2] {3, 4}");
  rp_bundle_release(bundle);
  rp_bundle_release(other);
  assert_fails(decode_snapshot(file, &bundle), RP_INVALID, "");
}

static void partitions_are_cases(void **state) {
  (void)state;
  rp_bundle *two =
      bundle_of("function { module { x = s4[3] parameter(0) }"
                "case { argument 0 = s4[3] {1, -2, 3} } case { argument 0 = s4[3] {-8, 0, 7} } }");
  static const rp_format forms[] = {RP_FORMAT_UNOPT_PB, RP_FORMAT_UNOPT_PBTXT,
                                    RP_FORMAT_UNOPT_FRAMED};
  for (size_t i = 0; i < RP_COUNT(forms); i++) {
    rp_bundle *back;
    rp_buffer file = encoded(two, forms[i]);
    assert_ok(decode_as(forms[i], buffer_bytes(&file), NULL, &back));
    assert_same_bundle(back, two);
    rp_bundle_release(back);
    rp_buffer_free(&file);
  }
  rp_bundle *back;
  rp_buffer file = encoded(two, RP_FORMAT_UNOPT_FRAMED);
  for (size_t size = 1; size < file.size; size++)
    assert_fails(decode_as(RP_FORMAT_UNOPT_PB, (rp_bytes){file.data, size}, NULL, &back),
                 RP_INVALID, "cut off");
  rp_buffer_text(&file, "x");
  assert_fails(decode_as(RP_FORMAT_UNOPT_PB, buffer_bytes(&file), NULL, &back), RP_INVALID,
               "1 bytes follow the last argument");
  rp_buffer_free(&file);
  file = encoded(two, RP_FORMAT_UNOPT_PB);
  rp_wire_put_number(&file, 3, 1);
  assert_fails(decode_as(RP_FORMAT_UNOPT_PB, buffer_bytes(&file), NULL, &back), RP_UNSUPPORTED,
               "version 1");
  rp_buffer_free(&file);
  rp_bundle_release(two);
}

static rp_buffer framed(const rp_literal *literal) {
  rp_env env = test_env();
  rp_buffer out = rp_buffer_make(&env);
  uint64_t size;
  assert_ok(rp_framed_literal_write(literal, &out, &env));
  assert_ok(rp_framed_literal_size(literal, &size, &env));
  assert_int_equal(size, out.size);
  return out;
}

static void framed_literals_are_packed_as_in_xla(void **state) {
  (void)state;
  rp_env env = test_env();
  rp_literal *literal = literal_of(
                 "(pred[9] {1, 0, 1, 0, 0, 0, 0, 0, 1}, s4[3] {-1, 2, 3}, u8[<=2](1) {9})"),
             *back;
  rp_buffer out = framed(literal);
  rp_bytes arrays = BYTES("\x05\x01"
                          "\x2f\x03"
                          "\x01\0\0\0\x09\0");
  assert_same_bytes((rp_bytes){out.data + out.size - arrays.size, arrays.size}, arrays);
  out.data[out.size - 6] = 3;
  assert_fails(rp_framed_literal_read(buffer_bytes(&out), &back, &env), RP_INVALID, "3");
  rp_buffer_free(&out);
  rp_literal_release(literal);

  uint64_t seed = 11;
  for (size_t i = 0; i < 4 * RP_COUNT(element_types); i++) {
    literal = random_array(element_types[i / 4], false, &seed);
    out = framed(literal);
    assert_ok(rp_framed_literal_read(buffer_bytes(&out), &back, &env));
    assert_true(rp_literal_equal(back, literal));
    rp_literal_release(back);
    rp_literal_release(literal);
    rp_buffer_free(&out);
  }
}

static void a_framed_shape_cannot_claim_more_than_is_there(void **state) {
  (void)state;
  rp_env env = test_env();
  rp_buffer shape = wire_of(&xla__shape_proto__descriptor,
                            "element_type: F64 dimensions: 1000000000000"),
            blob = rp_buffer_make(&env);
  rp_buffer_add(&blob, &(uint64_t){shape.size}, sizeof(uint64_t));
  rp_buffer_add(&blob, shape.data, shape.size);
  rp_literal *literal;
  assert_fails(rp_framed_literal_read(buffer_bytes(&blob), &literal, &env), RP_INVALID,
               "takes 8000000000000 bytes, and there are 0");
  rp_buffer_free(&blob);
  rp_buffer_free(&shape);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_recorded_program_survives_every_form),
      cmocka_unit_test(an_empty_tuple_is_no_result_unless_it_is_the_result),
      cmocka_unit_test(values_must_fit_the_module),
      cmocka_unit_test(another_module_can_stand_in),
      cmocka_unit_test(partitions_are_cases),
      cmocka_unit_test(framed_literals_are_packed_as_in_xla),
      cmocka_unit_test(a_framed_shape_cannot_claim_more_than_is_there),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
