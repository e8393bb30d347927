/* Building and reading a bundle in memory. */
#include "tests/support/bundles.h"

static rp_module *module_of(const char *text) {
  rp_module *module;
  assert_ok(rp_module_parse(text_bytes(text), NULL, &module, &test_error));
  return module;
}

static const rp_value *held(rp_bundle *bundle, const char *text) {
  rp_literal *literal = literal_of(text);
  const rp_value *value;
  assert_ok(rp_bundle_hold(bundle, literal, &value, &test_error));
  rp_literal_release(literal);
  return value;
}

static void defaults_come_from_the_module(void **state) {
  (void)state;
  rp_bundle *bundle;
  assert_ok(rp_bundle_create(NULL, &bundle, &test_error));
  rp_module *module = module_of("HloModule pair\nENTRY e {\n"
                                "a = s32[] parameter(0), metadata={op_name=\"x\"}\n"
                                "b = s32[] parameter(1), metadata={op_name=\"x\"}\n"
                                "ROOT t = (s32[], s32[]) tuple(a, b) }");
  const rp_function *function;
  rp_function given = {.struct_size = sizeof given, .module = module};
  assert_ok(rp_bundle_add_function(bundle, &given, &function, &test_error));
  rp_module_release(module);
  assert_string_equal(function->name, "pair");
  assert_string_equal(function->tree, "");
  assert_string_equal(function->bindings[0].name, "x");
  assert_string_equal(function->bindings[1].name, "x.1");
  assert_int_equal(function->bindings[1].kind, RP_BINDING_PARAMETER);
  assert_int_equal(function->result_count, 2);
  assert_string_equal(function->result_names[1], "result1");

  const rp_value *arguments[] = {held(bundle, "s32[] 1"), held(bundle, "s32[] 2")};
  rp_case one = {
      .struct_size = sizeof one, .name = "1", .arguments = arguments, .argument_count = 2};
  assert_ok(rp_bundle_add_case(bundle, function, &one, &test_error));
  one.name = NULL;
  assert_ok(rp_bundle_add_case(bundle, function, &one, &test_error));
  assert_string_equal(rp_function_case(function, 1)->name, "2");
  assert_null(rp_function_case(function, 2));
  rp_bundle_release(bundle);
}

static void every_part_can_be_read(void **state) {
  (void)state;
  rp_bundle *bundle = whole_bundle();
  const rp_function *step;
  assert_fails(rp_bundle_find_function(bundle, NULL, &step, &test_error), RP_INVALID,
               "\"step\", \"echo\"");
  assert_fails(rp_bundle_find_function(bundle, "eval", &step, &test_error), RP_INVALID,
               "no function is called \"eval\"");
  assert_ok(rp_bundle_find_function(bundle, "step", &step, &test_error));
  assert_int_equal(step->binding_count, 5);
  assert_int_equal(step->bindings[2].parameter, -1);
  assert_int_equal(step->bindings[2].shape->type, RP_TYPE_U32);
  assert_int_equal(step->bindings[0].argument.size, 0);
  assert_true(step->bindings[4].argument.size > 0);
  assert_int_equal(step->bindings[4].result, 1);

  const rp_case *first = rp_function_case(step, 0), *later = rp_function_case(step, 1);
  assert_ptr_equal(first->arguments[1], step->bindings[0].value);
  assert_value_is(first->arguments[2], "s32[] 0");
  assert_value_is(later->arguments[2], "s32[] 41");
  assert_int_equal(first->tolerance, RP_TOLERANCE_EXACT);
  assert_true(later->tolerance == RP_TOLERANCE_GIVEN && later->rtol == 1e-5 && later->atol == 0.25);
  assert_string_equal(rp_function_code(step, 0)->target, "example-target");
  assert_int_equal(rp_bundle_function(bundle, 1)->optimized, 1);
  assert_value_is(rp_function_case(rp_bundle_function(bundle, 1), 0)->outfeed[0], "s32[2] {7, 8}");
  assert_null(rp_bundle_find_value(bundle, "weights"));
  assert_null(rp_bundle_value(bundle, 4));
  rp_bundle_release(bundle);
}

static rp_status copy_all(const rp_bundle *from, rp_bundle *to) {
  const rp_function *function, *copy;
  for (size_t f = 0; (function = rp_bundle_function(from, f)); f++) {
    RP_TRY(rp_bundle_add_function(to, function, &copy, &test_error));
    for (size_t i = 0; i < rp_function_case_count(function); i++)
      RP_TRY(rp_bundle_add_case(to, copy, rp_function_case(function, i), &test_error));
    for (size_t i = 0; i < rp_function_code_count(function); i++)
      RP_TRY(rp_bundle_add_code(to, copy, rp_function_code(function, i), &test_error));
  }
  for (size_t i = 0; i < rp_bundle_value_count(from); i++)
    RP_TRY(rp_bundle_add_value(to, rp_bundle_value_name(from, i), rp_bundle_value(from, i),
                               &test_error));
  return RP_OK;
}

static rp_status copy_with(const rp_options *opts, void *from) {
  rp_bundle *copy;
  RP_TRY(rp_bundle_create(opts, &copy, &test_error));
  rp_status status = copy_all(from, copy);
  rp_bundle_release(copy);
  return status;
}

static void a_copy_outlives_its_original(void **state) {
  (void)state;
  rp_bundle *original, *copy, *whole = whole_bundle();
  assert_ok(rp_bundle_load(BUNDLE_DATA "whole.rpb", NULL, NULL, &original, &test_error));
  fail_each_allocation(copy_with, original);
  assert_ok(rp_bundle_create(NULL, &copy, &test_error));
  assert_ok(copy_all(original, copy));
  rp_bundle_release(original);
  assert_same_bundle(copy, whole);
  rp_literal *literal;
  assert_ok(rp_value_load(rp_bundle_find_value(copy, "columns"), &literal, &test_error));
  rp_bundle_release(copy);
  assert_literal_is(literal, "s16[2,3]{0,1} {{1, 2, 3}, {4, 5, 6}}");
  rp_bundle_release(whole);
}

static void a_refused_addition_changes_nothing(void **state) {
  (void)state;
  rp_bundle *bundle = whole_bundle(), *other = whole_bundle();
  const rp_function *step = rp_bundle_function(bundle, 0);
  rp_case one = *rp_function_case(step, 0);
  assert_fails(rp_bundle_add_case(bundle, step, &one, &test_error), RP_INVALID,
               "two cases are called \"first\"");
  assert_fails(rp_bundle_add_case(other, step, &one, &test_error), RP_INVALID,
               "not one that this bundle returned");
  one.name = "new";
  one.arguments = (const rp_value *[]){one.arguments[0], held(bundle, "f32[4] {1, 2, 3, 5}"), NULL};
  assert_fails(rp_bundle_add_case(bundle, step, &one, &test_error), RP_INVALID, "it is a constant");
  one.argument_count = 2;
  assert_fails(rp_bundle_add_case(bundle, step, &one, &test_error), RP_INVALID,
               "it has 2 arguments, and the module takes 3");
  assert_fails(rp_bundle_add_function(bundle, step, NULL, &test_error), RP_INVALID,
               "two functions");
  assert_fails(rp_bundle_add_function(bundle, NULL, NULL, &test_error), RP_INVALID,
               "needs a module");
  assert_fails(rp_bundle_add_value(bundle, "zeros", one.result, &test_error), RP_INVALID,
               "two values");
  assert_fails(rp_bundle_add_value(bundle, "none", NULL, &test_error), RP_INVALID, "NULL");
  assert_same_bundle(bundle, other);

  /* A constant may be given again, if it is equal. */
  one.arguments = (const rp_value *[]){one.arguments[0], held(other, "f32[4] {1, 2, 3, 4}"), NULL};
  one.argument_count = 3;
  assert_ok(rp_bundle_add_case(bundle, step, &one, &test_error));
  rp_bundle_release(bundle);
  rp_bundle_release(other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(defaults_come_from_the_module),
      cmocka_unit_test(every_part_can_be_read),
      cmocka_unit_test(a_copy_outlives_its_original),
      cmocka_unit_test(a_refused_addition_changes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
