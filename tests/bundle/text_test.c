/* A bundle's text form. */
#include "tests/support/bundles.h"

#define FUNCTION(rest) "function {" ADD_MODULE rest "}"
#define BOTH "argument 0 = f32[2] {1, 2} argument 1 = f32[2] {3, 4} "

static void assert_survives_text(rp_bundle *bundle) {
  rp_buffer text = encoded(bundle, RP_FORMAT_BUNDLE_TEXT);
  rp_bundle *back = bundle_of(text.data);
  assert_same_bundle(back, bundle);
  rp_buffer again = encoded(back, RP_FORMAT_BUNDLE_TEXT);
  assert_string_equal(again.data, text.data);
  rp_buffer_free(&again);
  rp_buffer_free(&text);
  rp_bundle_release(back);
  rp_bundle_release(bundle);
}

static void text_gives_the_same_bytes(void **state) {
  (void)state;
  static const char *const texts[] = {
      "reprise bundle 1",
      "storage zstd value \"\\n\\\"}\\377\" = (f32[] nan(0x1), ())",
      FUNCTION(
          "parameter \"y\" at 1 tensorflow {} parameter \"x\" at 0 tensorflow { node_name: '}' }"),
      FUNCTION("parameter \"y\" at 1 tensorflow \"\\370\\001\\005\" parameter \"x\" at 0"),
      FUNCTION("resource \"y\" at 1 becomes 0 = f32[2] {3, 4} parameter \"x\" at 0 case \"\" {" BOTH
               "}"),
      FUNCTION("case {" BOTH "tolerance atol 5e-324 rtol 0.1}"),
  };
  for (size_t i = 0; i < RP_COUNT(texts); i++) {
    rp_bundle *written = bundle_of(texts[i]), *read;
    rp_buffer file = encoded(written, RP_FORMAT_BUNDLE);
    assert_ok(decode_as(RP_FORMAT_BUNDLE, buffer_bytes(&file), NULL, &read));
    assert_same_bundle(read, written);
    assert_survives_text(read);
    assert_survives_text(written);
    rp_buffer_free(&file);
  }
  assert_survives_text(whole_bundle());
}

static void what_editors_do_changes_nothing(void **state) {
  (void)state;
  rp_env env = test_env();
  rp_buffer clean = read_file(BUNDLE_DATA "whole.txt"), edited = rp_buffer_make(&env);
  rp_buffer_text(&edited, "\xef\xbb\xbf# a remark\r\n");
  for (size_t i = 0; i + 1 < clean.size; i++)
    if (clean.data[i] == '\n')
      rp_buffer_text(&edited, " \t\r\n\t");
    else
      rp_buffer_add(&edited, &clean.data[i], 1);
  rp_bundle *want = whole_bundle(), *got;
  assert_ok(decode_as(RP_FORMAT_UNKNOWN, buffer_bytes(&edited), NULL, &got));
  assert_same_bundle(got, want);
  rp_bundle_release(got);
  rp_bundle_release(want);
  rp_buffer_free(&edited);
  rp_buffer_free(&clean);
}

static void a_literal_alone_is_a_value(void **state) {
  (void)state;
  rp_bundle *bundle = bundle_of("f32[3] {1e3, +1, -inf}\n");
  assert_value_is(rp_bundle_find_value(bundle, ""), "f32[3] {1000, 1, -inf}");
  rp_bundle_release(bundle);
}

static void errors_give_the_place_and_the_cause(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"// nothing\n", "expected a bundle"},
      {"\n\nvalues = s32[] 1", "line 3, column 1: expected function, value or storage"},
      {"value x = s32[] 1", "line 1, column 7: expected '='"},
      {"value \"a\\0\" = s32[] 1", "a name holds a NUL"},
      {"value \"a\" = s8[] 300", "line 1, column 18"},
      {"value = s32[] 1\nvalue = s32[] 2", "line 2, column 1: two values are called \"\""},
      {"value = file \"x.npy\"", "only a text that is loaded by its own path"},
      {"s32[] 1 s32[] 2", "expected the end of the text"},
      {"storage gzip", "auto, raw or zstd"},
      {"function \"f\" {}", "a function needs a module"},
      {"function {" ADD_MODULE, "but the text ends"},
      {"function {\nmodule {\nx = f32[] parameter(0)\ny = f32[] add(x, z) }}", "line 4"},
      {FUNCTION(ADD_MODULE), "this is given twice"},
      {FUNCTION("results \"a\" \"b\""), "2 results are named, but the module has 1"},
      {FUNCTION("parameter \"x\" at 0"), "parameter 1 of the module has no binding"},
      {FUNCTION("parameter \"x\" at 2"), "the module has no parameter 2"},
      {FUNCTION("parameter \"x\" at 99999999999"), "a number from 0"},
      {FUNCTION("parameter \"x\" 0"), "'at' and a parameter's number"},
      {FUNCTION("parameter \"x\" at 0 parameter \"y\" at 0"), "already bound to \"x\""},
      {FUNCTION("parameter \"x\" at 0 parameter \"x\" at 1"), "two bindings are called \"x\""},
      {FUNCTION("parameter \"x\" at 0 tensorflow { fast: 1 }"), "fast"},
      {FUNCTION("parameter \"x\" at 0 tensorflow { { {"), "never closed"},
      {FUNCTION("constant \"x\" at 0 = f32[3] {1, 2, 3}"),
       "its value is f32[3], where f32[2] is needed"},
      {FUNCTION("resource \"x\" at 0 becomes 1 = f32[2] {1, 2}"), "the module has no result 1"},
      {FUNCTION("resource \"x\" at 0 becomes \"z\" = f32[2] {1, 2}"), "do not list this name"},
      {FUNCTION("resource \"x\" unused becomes 0 = s32[] 1"),
       "the result that replaces it is f32[2]"},
      {FUNCTION("case { argument \"x\" = f32[2] {1, 2} }"), "argument 1 (\"y\"): it has no value"},
      {FUNCTION("case { argument \"q\" = s32[] 1 }"), "no binding of this name"},
      {FUNCTION("case { argument 2 = s32[] 1 }"), "no such parameter"},
      {FUNCTION("case {" BOTH BOTH "}"), "this is given twice"},
      {FUNCTION("case {" BOTH "result = s32[] 1 }"), "the recorded result is s32[]"},
      {FUNCTION("case {" BOTH "tolerance rtol -1 }"), "finite and not negative"},
      {FUNCTION("case {" BOTH "tolerance rtol 0,5 }"), "expected argument, result"},
      {FUNCTION("case {" BOTH "} optimized"), "comes before its cases"},
      {FUNCTION("code \"t\" = s32[] 1"), "not an array of u8"},
  };
  rp_bundle *bundle;
  for (size_t i = 0; i < RP_COUNT(rows); i++)
    assert_fails(decode_as(RP_FORMAT_BUNDLE_TEXT, text_bytes(rows[i][0]), NULL, &bundle),
                 RP_INVALID, rows[i][1]);
  assert_fails(decode_as(RP_FORMAT_BUNDLE_TEXT, text_bytes("reprise bundle 2"), NULL, &bundle),
               RP_UNSUPPORTED, "reads format 1");
}

static rp_status read_and_write(const rp_options *opts, void *context) {
  (void)context;
  rp_bundle *bundle;
  RP_TRY(rp_bundle_load(BUNDLE_DATA "whole.txt", NULL, opts, &bundle, &test_error));
  rp_status status = rp_bundle_encode(bundle, RP_FORMAT_BUNDLE_TEXT, discard(), opts, &test_error);
  rp_bundle_release(bundle);
  return status;
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  fail_each_allocation(read_and_write, NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(text_gives_the_same_bytes),
      cmocka_unit_test(what_editors_do_changes_nothing),
      cmocka_unit_test(a_literal_alone_is_a_value),
      cmocka_unit_test(errors_give_the_place_and_the_cause),
      cmocka_unit_test(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
