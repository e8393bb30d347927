#include "codec/value/copy.h"
#include "tests/support/values.h"

static void bad_shapes(void **state) {
  (void)state;
  const struct {
    rp_shape shape;
    rp_status status;
    const char *words;
  } rows[] = {
      {{.type = 14}, RP_INVALID, "not an element type"},
      {ARRAY_SHAPE(F32, 2, -1), RP_INVALID, "dimension 1 has the negative size"},
      {ARRAY_SHAPE(F32, 1 << 30, 1 << 30), RP_LIMIT, "2^62"},
      {ARRAY_SHAPE(U8, 0, INT64_MAX, 4), RP_LIMIT, "2^62"},
      {{.type = RP_TYPE_F32, .count = 65}, RP_LIMIT, "rank 65"},
      {{.type = RP_TYPE_F32, .count = 1}, RP_INVALID, "no dims"},
      {{.type = RP_TYPE_F32, .dynamic = 1}, RP_INVALID, "dynamic"},
      {{RP_TYPE_F32, 2, .dims = (int64_t[]){1, 1}, .minor_to_major = (int64_t[]){1, 1}},
       RP_INVALID,
       "twice"},
      {{RP_TYPE_F32, 1, .dims = (int64_t[]){1}, .minor_to_major = (int64_t[]){1}},
       RP_INVALID,
       "in rank 1"},
      {{RP_TYPE_TUPLE, 1, .elements = &(rp_shape){0}}, RP_INVALID, "tuple element 0"},
  };
  for (size_t i = 0; i < RP_COUNT(rows); i++)
    assert_fails(rp_shape_check(&rows[i].shape, &test_error), rows[i].status, rows[i].words);
  rp_shape loop = {.type = RP_TYPE_TUPLE, .count = 1, .elements = &loop};
  assert_fails(rp_shape_check(&loop, &test_error), RP_LIMIT, "512");
}

static void spelling_and_copies(void **state) {
  (void)state;
  rp_layout_details details = {
      .tiles = &(rp_ints){(int64_t[]){8, RP_TILE_COMBINED}, 2}, .tile_count = 1, .memory_space = 5};
  rp_shape parts[] = {ARRAY_SHAPE(F32, 2, 3), {.type = RP_TYPE_TOKEN}, {.type = RP_TYPE_S4}};
  parts[0].dynamic = 2;
  parts[0].details = &details;
  rp_shape tuple = {.type = RP_TYPE_TUPLE, .count = 3, .elements = parts}, clone;
  rp_env env = test_env();
  rp_arena arena = rp_arena_make(&env);
  rp_literal *literal;
  assert_true(rp_shape_clone(&arena, &tuple, &clone));
  assert_ok(rp_literal_create(&clone, NULL, &literal, &test_error));
  rp_arena_free(&arena);

  char text[64];
  rp_shape_format(rp_literal_shape(literal), true, text, sizeof text);
  assert_string_equal(text, "(f32[2,<=3]{1,0:T(8,*)S(5)}, token[], s4[])");
  assert_int_equal(rp_shape_format(parts, false, text, 4), strlen("f32[2,<=3]"));
  assert_string_equal(text, "f32");
  assert_int_equal(rp_shape_bytes(&tuple), 25);
  assert_int_equal(rp_shape_leaf_count(&tuple), 3);
  assert_true(rp_shape_compatible(parts, &ARRAY_SHAPE(F32, 2, 3)));
  assert_false(rp_shape_equal(parts, &ARRAY_SHAPE(F32, 2, 3)));

  rp_literal *array = rp_literal_element(literal, 0);
  assert_int_equal((uintptr_t)rp_literal_data(array) % 64, 0);
  assert_false(rp_literal_has_sizes(array));
  assert_fails(rp_literal_set_dimension(array, 0, 1, &test_error), RP_INVALID, "static");
  assert_fails(rp_literal_set_dimension(array, 1, 4, &test_error), RP_INVALID, "the size 4");
  assert_ok(rp_literal_set_dimension(array, 1, 2, &test_error));
  assert_int_equal(rp_literal_dimension(array, 1), 2);
  assert_null(rp_literal_element(literal, 3));
  assert_null(rp_literal_data(rp_literal_element(literal, 1)));
  rp_literal_release(literal);
}

static void count_call(void *calls) { ++*(int *)calls; }

static void borrowed_memory_outlives_its_views(void **state) {
  (void)state;
  int32_t data[] = {1, 2, 3, 0};
  int calls = 0;
  rp_shape shape = ARRAY_SHAPE(S32, 1, 3);
  rp_literal *borrowed, *view;
  assert_fails(
      rp_literal_borrow(&shape, (char *)data + 1, count_call, &calls, NULL, &view, &test_error),
      RP_INVALID, "aligned");
  assert_ok(rp_literal_borrow(&shape, data, count_call, &calls, NULL, &borrowed, &test_error));
  assert_null(rp_literal_mutable_data(borrowed));
  shape.minor_to_major = (int64_t[]){0, 1};
  assert_ok(rp_literal_relayout(borrowed, &shape, NULL, &view, &test_error));
  assert_ptr_equal(rp_literal_data(view), data);
  assert_false(rp_literal_equal(view, borrowed));
  rp_literal_release(borrowed);
  assert_int_equal(calls, 0);
  assert_literal_is(view, "s32[1,3]{0,1} {{1, 2, 3}}");
  assert_int_equal(calls, 1);
}

static void limits(void **state) {
  (void)state;
  rp_literal *deep = nested_tuple(RP_MAX_DEPTH), *out;
  assert_ok(rp_shape_check(rp_literal_shape(deep), &test_error));
  assert_fails(rp_literal_tuple(&deep, 1, NULL, &out, &test_error), RP_LIMIT, "512");
  assert_fails(rp_literal_relayout(deep, &ARRAY_SHAPE(S32, 1), NULL, &out, &test_error), RP_INVALID,
               "not compatible");
  rp_literal_release(deep);
  rp_options small = {.struct_size = sizeof small, .max_memory = 100};
  assert_fails(rp_literal_create(&ARRAY_SHAPE(F32, 26), &small, &out, &test_error), RP_NO_MEMORY,
               "f32[26] needs 104 bytes");
  assert_null(out);
}

static void relayout_moves_each_element(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (size_t round = 0; round < 20 * RP_COUNT(element_types); round++) {
    rp_literal *array = random_array(element_types[round / 20], true, &seed), *rows, *back;
    const rp_shape *shape = rp_literal_shape(array);
    assert_ok(rp_literal_relayout(array, NULL, NULL, &rows, &test_error));
    int64_t strides[RP_MAX_RANK], size = (int64_t)rp_type_size(shape->type);
    rp_shape_byte_strides(shape, strides);
    for (int64_t i = 0; i < rp_shape_elements(shape); i++) {
      int64_t offset = 0, rest = i;
      for (int d = shape->count - 1; d >= 0; rest /= shape->dims[d--])
        offset += rest % shape->dims[d] * strides[d];
      assert_memory_equal((const char *)rp_literal_data(rows) + i * size,
                          (const char *)rp_literal_data(array) + offset, size);
    }
    assert_ok(rp_literal_relayout(rows, shape, NULL, &back, &test_error));
    assert_true(rp_literal_equal(array, back));
    rp_literal_release(array);
    rp_literal_release(rows);
    rp_literal_release(back);
  }
}

static rp_status build_and_arrange(const rp_options *opts, void *context) {
  (void)context;
  rp_shape parts[] = {ARRAY_SHAPE(F32, 2, 3), ARRAY_SHAPE(U8, 1, 3)};
  parts[0].minor_to_major = parts[1].minor_to_major = (int64_t[]){0, 1};
  rp_literal *pair, *outer = NULL, *rows = NULL;
  RP_TRY(rp_literal_create(&(rp_shape){RP_TYPE_TUPLE, 2, .elements = parts}, opts, &pair,
                           &test_error));
  rp_status status = rp_literal_tuple((rp_literal *[]){pair, pair}, 2, opts, &outer, &test_error);
  if (status == RP_OK) status = rp_literal_relayout(outer, NULL, opts, &rows, &test_error);
  rp_literal_release(pair);
  rp_literal_release(outer);
  rp_literal_release(rows);
  return status;
}

static void allocations_fail(void **state) { fail_each_allocation(build_and_arrange, state); }

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(bad_shapes),
                                     cmocka_unit_test(spelling_and_copies),
                                     cmocka_unit_test(borrowed_memory_outlives_its_views),
                                     cmocka_unit_test(limits),
                                     cmocka_unit_test(relayout_moves_each_element),
                                     cmocka_unit_test(allocations_fail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
