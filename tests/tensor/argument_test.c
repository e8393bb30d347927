#include <reprise/argument.h>

#include "schema/argument.pb-c.h"
#include "tests/support/values.h"

#define ARGUMENT (&tensorflow__tf2xla__xla_argument_proto__descriptor)
#define DEFAULTS "max_array_size: -1 "

/* The value encodes as the text says, and that decodes to the value. */
static void check_both_ways(const rp_argument *argument, const char *text) {
  rp_env env = test_env();
  rp_buffer got = rp_buffer_make(&env), want = wire_of(ARGUMENT, text);
  rp_argument *back;
  assert_ok(rp_argument_encode(argument, rp_buffer_as_sink(&got), NULL, &test_error));
  assert_same_bytes(buffer_bytes(&got), buffer_bytes(&want));
  assert_ok(rp_argument_decode(buffer_bytes(&want), NULL, &back, &test_error));
  rp_buffer_free(&got);
  rp_buffer_free(&want);
  assert_true(rp_argument_equal(argument, back));
  rp_argument_free(back);
}

static void three_kinds_of_shape(void **state) {
  (void)state;
  const rp_argument none = RP_ARGUMENT_INIT;
  check_both_ways(&none, DEFAULTS);

  rp_argument tensor = none, xla = none;
  tensor.tensor_shape = &(rp_tensor_shape){2, (int64_t[]){RP_UNKNOWN_SIZE, 3}, NULL};
  check_both_ways(&tensor, DEFAULTS "shape { tensor_shape { dim { size: -1 } dim { size: 3 } } }");
  tensor.tensor_shape = &(rp_tensor_shape){.rank = RP_UNKNOWN_SIZE};
  check_both_ways(&tensor, DEFAULTS "shape { tensor_shape { unknown_rank: true } }");
  tensor.tensor_shape = &(rp_tensor_shape){0};
  check_both_ways(&tensor, DEFAULTS "shape { tensor_shape {} }");

  rp_shape shape = ARRAY_SHAPE(F32, 2, 3);
  shape.minor_to_major = (int64_t[]){0, 1};
  xla.xla_shape = &shape;
  check_both_ways(&xla,
                  DEFAULTS "shape { xla_shape { element_type: F32 dimensions: [2, 3] "
                           "layout { minor_to_major: [0, 1] } is_dynamic_dimension: [f, f] } }");
  shape = (rp_shape){.type = RP_TYPE_F32};
  check_both_ways(&xla, DEFAULTS "shape { xla_shape { element_type: F32 } }");

  assert_false(rp_argument_equal(&none, &tensor));
  assert_false(rp_argument_equal(&none, &xla));
  assert_false(rp_argument_equal(&tensor, &xla));
  xla.tensor_shape = tensor.tensor_shape;
  assert_fails(rp_argument_encode(&xla, (rp_sink){0}, NULL, &test_error), RP_INVALID, "both");
}

#define ALL_BUT_DYNAMISM                                                                           \
  "kind: 2 type: DT_INT32 shape { tensor_shape { dim { size: 4 } } } "                             \
  "constant_value { dtype: DT_INT32 tensor_shape {} tensor_content: '\\5\\0\\0\\0' } "             \
  "value_bound { dtype: DT_INT32 tensor_shape {} int_val: 9 } name: 'a\\0b' node_name: 'node' "    \
  "resource_kind: 3 initialized: true fast_mem: true max_array_size: 10 "                          \
  "tensor_array_gradients: ['x', 'xy'] is_same_data_across_replicas: true requires_broadcast: "    \
  "true "

static void all_fields(void **state) {
  (void)state;
  const rp_argument all = {
      .struct_size = sizeof all,
      .kind = RP_ARGUMENT_RESOURCE,
      .type = RP_DTYPE_INT32,
      .tensor_shape = &(rp_tensor_shape){1, (int64_t[]){4}, NULL},
      .constant_value = &(rp_tensor){.dtype = RP_DTYPE_INT32, .data = &(int32_t){5}},
      .value_bound = &(rp_tensor){.dtype = RP_DTYPE_INT32, .listed = 1, .data = &(int32_t){9}},
      .name = BYTES("a\0b"),
      .node_name = BYTES("node"),
      .max_array_size = 10,
      .tensor_array_gradients = (rp_bytes[]){BYTES("xy"), BYTES("x"), BYTES("xy")},
      .tensor_array_gradient_count = 3,
      .resource_kind = 3,
      .initialized = true,
      .fast_mem = true,
      .is_same_data_across_replicas = true,
      .requires_broadcast = true};
  check_both_ways(&all, ALL_BUT_DYNAMISM);

  rp_argument other = all;
  other.value_dynamism = &(rp_tensor){0};
  check_both_ways(&other, ALL_BUT_DYNAMISM "value_dynamism {}");

#define DIFFERS(field, ...)                                                                        \
  other = all;                                                                                     \
  other.field = __VA_ARGS__;                                                                       \
  assert_false(rp_argument_equal(&all, &other) || rp_argument_equal(&other, &all))
  DIFFERS(kind, RP_ARGUMENT_TOKEN);
  DIFFERS(type, RP_DTYPE_QINT32);
  DIFFERS(tensor_shape, &(rp_tensor_shape){1, (int64_t[]){5}, NULL});
  DIFFERS(constant_value, all.value_bound);
  DIFFERS(value_bound, NULL);
  DIFFERS(value_dynamism, &(rp_tensor){0});
  DIFFERS(name, BYTES("a"));
  DIFFERS(node_name, BYTES(""));
  DIFFERS(max_array_size, -1);
  DIFFERS(tensor_array_gradient_count, 1);
  DIFFERS(resource_kind, 0);
  DIFFERS(initialized, false);
  DIFFERS(fast_mem, false);
  DIFFERS(is_same_data_across_replicas, false);
  DIFFERS(requires_broadcast, false);
  DIFFERS(unknown_fields, BYTES("\xf8\x07\x05"));
}

static rp_status comes_back_equal(const rp_options *opts, void *wire) {
  rp_env env = test_env();
  rp_argument *argument;
  RP_TRY(rp_argument_decode(buffer_bytes(wire), opts, &argument, &test_error));
  rp_buffer back = rp_buffer_make(&env);
  rp_status status = rp_argument_encode(argument, rp_buffer_as_sink(&back), opts, &test_error);
  if (status == RP_OK) assert_same_bytes(buffer_bytes(&back), buffer_bytes(wire));
  rp_argument_free(argument);
  rp_buffer_free(&back);
  return status;
}

static void a_whole_message_and_failing_allocations(void **state) {
  (void)state;
  rp_buffer wire = wire_of(ARGUMENT, ALL_BUT_DYNAMISM
                           "value_dynamism { dtype: DT_BOOL tensor_shape {} bool_val: true }");
  rp_buffer_text(&wire, "\xf8\x07\x05");
  fail_each_allocation(comes_back_equal, &wire);
  rp_buffer_free(&wire);
}

static void bad_arguments(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"kind: 7", "kind: 7 is not"},
      {"kind: -1", "kind: -1 is not"},
      {"type: 99", "type: 99 is not"},
      {"shape {}", "shape: it holds neither"},
      {"shape { tensor_shape { unknown_rank: true dim {} } }", "unknown rank has dimensions"},
      {"shape { xla_shape { element_type: F32 dimensions: -2 } }", "shape: dimension 0"},
      {"constant_value { float_val: 1 }", "constant_value: the tensor has no dtype"},
      {"value_bound { dtype: DT_INT32 tensor_content: 'x' }", "value_bound: tensor_content"},
  };
  for (size_t i = 0; i < RP_COUNT(rows); i++) {
    rp_buffer wire = wire_of(ARGUMENT, rows[i][0]);
    rp_argument *argument;
    assert_fails(rp_argument_decode(buffer_bytes(&wire), NULL, &argument, &test_error), RP_INVALID,
                 rows[i][1]);
    assert_null(argument);
    rp_buffer_free(&wire);
  }
  rp_argument argument = RP_ARGUMENT_INIT;
  argument.constant_value = &(rp_tensor){.dtype = RP_DTYPE_FLOAT};
  assert_fails(rp_argument_encode(&argument, (rp_sink){0}, NULL, &test_error), RP_INVALID,
               "data is NULL");
  argument.kind = (rp_argument_kind)9;
  assert_fails(rp_argument_encode(&argument, (rp_sink){0}, NULL, &test_error), RP_INVALID, "kind");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(three_kinds_of_shape), cmocka_unit_test(all_fields),
      cmocka_unit_test(a_whole_message_and_failing_allocations), cmocka_unit_test(bad_arguments)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
