#include <sys/mman.h>

#include "codec/proto/literal_fields.h"
#include "tests/support/values.h"

#define LITERAL (&xla__literal_proto__descriptor)
#define VECTOR(type, size)                                                                         \
  "shape { element_type: " #type " dimensions: " #size " layout { minor_to_major: 0 } } "

static rp_status decode_text(const char *text, rp_literal **out) {
  rp_env env = warning_env();
  rp_buffer wire = wire_of(LITERAL, text);
  rp_status status = rp_literal_from_wire(buffer_bytes(&wire), out, &env);
  rp_buffer_free(&wire);
  return status;
}

static void known_messages(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {VECTOR(S32, 2) "s32s: [-1, 300]", "s32[2] {-1, 300}"},
      {VECTOR(U64, 1) "u64s: 18446744073709551615", "u64[1] {18446744073709551615}"},
      {VECTOR(S4, 2) "s4s: '\\xfc\\x07'", "s4[2] {-4, 7}"},
      {VECTOR(BF16, 1) "bf16s: '\\x80\\x3f'", "bf16[1] {1}"},
      {VECTOR(C64, 1) "c64s: [1, -2]", "c64[1] {(1, -2)}"},
      {"shape { element_type: U8 dimensions: [2, 2] layout { minor_to_major: [0, 1] } } u8s: "
       "'\1\2\3\4'",
       "u8[2,2]{0,1} {{1, 3}, {2, 4}}"},
      {"shape { element_type: TUPLE }", "()"},
  };
  rp_literal *literal;
  for (size_t i = 0; i < RP_COUNT(rows); i++) {
    assert_ok(decode_text(rows[i][0], &literal));
    assert_literal_is(literal, rows[i][1]);
  }
  assert_ok(decode_text(VECTOR(F32, 1) "f32s: 1 s32s: 2", &literal));
  assert_warned("s32s");
  assert_literal_is(literal, "f32[1] {1}");

  /* Values before the shape, packed and not; the shape in two pieces; a pred that is not 0 or 1. */
  assert_ok(rp_literal_decode(
      BYTES("\x10\x02\x0a\x02\x10\x01\x12\x02\x00\x01\x0a\x06\x18\x03\x2a\x02\x08\x00"), NULL,
      &literal, &test_error));
  assert_literal_is(literal, "pred[3] {true, false, true}");
}

static void bad_messages(void **state) {
  (void)state;
  static const refusal rows[] = {
      {"", RP_INVALID, "no shape"},
      {"shape { element_type: F32 } f32s: 1", RP_INVALID, "no layout"},
      {"shape { element_type: 99 }", RP_INVALID, "99 is not an element type"},
      {"shape { element_type: OPAQUE_TYPE }", RP_UNSUPPORTED, "opaque"},
      {"shape { element_type: F32 dimensions: 1 layout {} }", RP_INVALID,
       "layout has 0 dimensions"},
      {VECTOR(S32, 2) "s32s: [1, 2, 3]", RP_INVALID, "s32s has 3 values, but s32[2] needs 2"},
      {VECTOR(F16, 2) "f16s: 'abc'", RP_INVALID, "f16s has 3 bytes"},
      {VECTOR(F64, 100000000000000), RP_INVALID, "f64s has 0 values"},
      {VECTOR(U8, 0) "dynamic_sizes: [0, 0]", RP_INVALID, "2 entries for 1"},
      {"shape { element_type: U8 dimensions: 0 is_dynamic_dimension: true layout { minor_to_major: "
       "0 } } "
       "dynamic_sizes: 1",
       RP_INVALID, "cannot have the size 1"},
      {"shape { element_type: TUPLE } tuple_literals {}", RP_INVALID, "1 tuple_literals"},
      {"shape { element_type: TUPLE tuple_shapes { element_type: TOKEN } } tuple_literals {" VECTOR(
           U8, 0) "}",
       RP_INVALID, "tuple element 0: its shape u8[0] differs"},
  };
  assert_refusals(decode_text, rows, RP_COUNT(rows));
}

/* The bytes must be those that protobuf-c would write for the same message. */
static void check_round_trip(rp_literal *literal) {
  rp_env env = test_env();
  rp_buffer wire = rp_buffer_make(&env), canonical = rp_buffer_make(&env);
  rp_literal *back;
  uint64_t size;
  assert_ok(rp_literal_encode(literal, rp_buffer_as_sink(&wire), NULL, &test_error));
  assert_ok(rp_literal_wire_size(literal, &size, &env));
  assert_int_equal(size, wire.size);
  assert_ok(rp_proto_canonicalize(LITERAL, buffer_bytes(&wire), &canonical, &env));
  assert_same_bytes(buffer_bytes(&wire), buffer_bytes(&canonical));
  assert_ok(rp_literal_decode(buffer_bytes(&wire), NULL, &back, &test_error));
  assert_true(rp_literal_equal(literal, back));
  assert_int_equal(rp_literal_has_sizes(literal), rp_literal_has_sizes(back));
  rp_buffer_free(&wire);
  rp_buffer_free(&canonical);
  rp_literal_release(back);
  rp_literal_release(literal);
}

static void every_type_and_layout(void **state) {
  (void)state;
  uint64_t seed = 2;
  for (size_t round = 0; round < 30 * RP_COUNT(element_types); round++)
    check_round_trip(random_array(element_types[round / 30], true, &seed));
  check_round_trip(literal_of("(f32[2]{0:T(8)S(1)} {1, 2}, ((), (s8[] 3)))"));
  check_round_trip(nested_tuple(RP_MAX_DEPTH));
}

/* The fast path takes whole blocks, so an overlong number is put at each place in one. */
static void overlong_varints(void **state) {
  (void)state;
  rp_env env = test_env();
  const ProtobufCFieldDescriptor *field = rp_literal_values_field(RP_TYPE_S64);
  int64_t values[300];
  for (size_t at = 0; at < 140; at++) {
    uint8_t run[300] = {0};
    size_t count;
    memset(run + at, 0xff, 9);
    assert_ok(rp_list_read(field, (rp_bytes){run, sizeof run}, values, 300, &count, &env));
    assert_int_equal(count, 291);
    assert_int_equal(values[at], INT64_MAX);
    run[at + 9] = 0x80;
    assert_fails(rp_list_read(field, (rp_bytes){run, sizeof run}, values, 300, &count, &env),
                 RP_INVALID, "too long");
  }
}

/* Stretches of short and of long numbers, so that batches start and end everywhere. */
static void long_lists(void **state) {
  (void)state;
  static const rp_type types[] = {RP_TYPE_S32, RP_TYPE_U32, RP_TYPE_S64};
  uint64_t seed = 6;
  for (int round = 0; round < 60; round++) {
    rp_shape shape = ARRAY_SHAPE(S32, 200 + 37 * round);
    shape.type = types[round % 3];
    rp_literal *array;
    assert_ok(rp_literal_create(&shape, NULL, &array, &test_error));
    for (int64_t i = 0, shift = 0; i < shape.dims[0]; i++) {
      if (next_random(&seed) % 100 == 0) shift = (int64_t)(next_random(&seed) % 64);
      rp_element_set_integer(shape.type, rp_literal_mutable_data(array), i,
                             (int64_t)(next_random(&seed) >> shift));
    }
    check_round_trip(array);
  }
}

#define UNKNOWN_FIELD "\xf8\x07\x05"

static rp_status through_both_forms(const rp_options *opts, void *wire) {
  rp_env env;
  assert_ok(rp_env_init(&env, opts, &test_error));
  rp_buffer out = rp_buffer_make(&env);
  rp_arena arena = rp_arena_make(&env);
  rp_literal *literal, *constant = NULL;
  Xla__LiteralProto *proto;
  RP_TRY(rp_literal_from_wire(buffer_bytes(wire), &literal, &env));
  rp_status status = rp_literal_to_wire(literal, 0, &out, &env);
  if (status == RP_OK) status = rp_buffer_finish(&out, &env);
  if (status == RP_OK) status = rp_literal_to_proto(literal, &arena, &proto, &env);
  if (status == RP_OK) status = rp_literal_from_proto(proto, &constant, &env);
  if (status == RP_OK) {
    assert_same_bytes(buffer_bytes(&out), buffer_bytes(wire));
    assert_int_equal(proto->base.n_unknown_fields, 0);
    assert_true(rp_literal_equal(literal, constant));
  }
  rp_literal_release(literal);
  rp_literal_release(constant);
  rp_buffer_free(&out);
  rp_arena_free(&arena);
  return status;
}

static void unknown_fields_stay_and_allocations_fail(void **state) {
  (void)state;
  rp_env env = test_env();
  rp_buffer wire = rp_buffer_make(&env);
  rp_literal *literal = literal_of("(s32[2]{0:T(4)} {1, 2}, (f16[] 3))");
  assert_ok(rp_literal_to_wire(literal, 0, &wire, &env));
  rp_buffer_text(&wire, UNKNOWN_FIELD);
  fail_each_allocation(through_both_forms, &wire);
  rp_literal_release(literal);
  rp_buffer_free(&wire);
}

static bool refuse(void *context, const void *data, size_t size) {
  (void)context, (void)data, (void)size;
  return false;
}

/* The large array's memory cannot be read, so the refusal must come from its size alone. */
static void too_large_or_unwritable(void **state) {
  (void)state;
  rp_shape shape = ARRAY_SHAPE(F64, 275000000);
  void *data = mmap(NULL, rp_shape_bytes(&shape), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_ptr_not_equal(data, MAP_FAILED);
  rp_literal *large, *small = literal_of("s32[] 1");
  assert_ok(rp_literal_borrow(&shape, data, NULL, NULL, NULL, &large, &test_error));
  assert_fails(rp_literal_encode(large, (rp_sink){refuse, NULL}, NULL, &test_error), RP_LIMIT,
               "2 GiB");
  assert_fails(rp_literal_encode(small, (rp_sink){refuse, NULL}, NULL, &test_error), RP_ENVIRONMENT,
               "written");
  rp_literal_release(large);
  rp_literal_release(small);
  munmap(data, rp_shape_bytes(&shape));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(known_messages),
                                     cmocka_unit_test(bad_messages),
                                     cmocka_unit_test(every_type_and_layout),
                                     cmocka_unit_test(overlong_varints),
                                     cmocka_unit_test(long_lists),
                                     cmocka_unit_test(unknown_fields_stay_and_allocations_fail),
                                     cmocka_unit_test(too_large_or_unwritable)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
