/* Cases that the emitter, or the C compiler on its output, is apt to get wrong. */
#include "tests/support/flat.h"
#include "tests/support/ops.h"

#define PICKS                                                                                      \
  ", offset_dims={0}, collapsed_slice_dims={1}, start_index_map={1}, index_vector_dim=1, "         \
  "slice_sizes={3,1}"
#define PAIRS "f32[3,2] {{1, 2}, {3, 4}, {5, 6}}"
#define PICKED "f32[3,4] {{2, 1, 2, 1}, {4, 3, 4, 3}, {6, 5, 6, 5}}"

static void gathers_by_an_index_of_two_values(void **state) {
  (void)state;
  static const op_case cases[] = {
      {"gather(a, b)" PICKS, {PAIRS, "s32[4,1] {{2}, {-1}, {2}, {-1}}"}, PICKED, 0},
      {"gather(a, b)" PICKS,
       {PAIRS, "u64[4,1] {{18446744073709551615}, {0}, {1}, {0}}"},
       PICKED,
       0},
      {"p = pred[4,1] compare(b, c), direction=LT\n i = s32[4,1] convert(p)\n g = f32[3,4] "
       "gather(a, i)" PICKS,
       {PAIRS, "s32[4,1] {{0}, {9}, {0}, {9}}", "s32[4,1] {{5}, {5}, {5}, {5}}"},
       PICKED,
       0},
  };
  CHECK_OP_CASES("", cases);
}

#define ROWS                                                                                       \
  ", update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "         \
  "index_vector_dim=1, to_apply=sum"

static void scatters_of_rows_add_repeats_and_drop_strays(void **state) {
  (void)state;
  static const op_case cases[] = {
      {"scatter(a, b, c)" ROWS,
       {PAIRS, "s32[5,1] {{2}, {-1}, {2}, {3}, {0}}",
        "f32[5,2] {{10, 20}, {7, 7}, {100, 200}, {7, 7}, {1, 1}}"},
       "f32[3,2] {{2, 3}, {3, 4}, {115, 226}}",
       0},
      {"scatter(a, b, a)" ROWS,
       {PAIRS, "s8[3] {1, 2, 0}"},
       "f32[3,2] {{6, 8}, {4, 6}, {8, 10}}",
       0},
  };
  CHECK_OP_CASES(REDUCERS, cases);
}

static void odd_types_keep_their_bits(void **state) {
  (void)state;
  static const op_case cases[] = {
      {"i = s32[2] convert(a)\n f = f32[2] convert(i)", {"f32[2] {-0.5, -0}"}, "f32[2] {0, 0}", 0},
      {"bitcast(a)", {"c64[1] {(0, 1.875)}"}, "f64[1] {1}", 0},
      {"bitcast(a)", {"f32[2] {1, 2}"}, "c64[1] {(1, 2)}", 0},
      {"f = f8e5m2[4] bitcast-convert(a)\n r = f8e5m2[4] reverse(f), dimensions={0}\n u = u8[4] "
       "bitcast-convert(r)",
       {"u8[4] {125, 126, 127, 255}"},
       "u8[4] {255, 127, 126, 125}",
       0},
      {"scatter(a, b, c), update_window_dims={}, inserted_window_dims={0}, "
       "scatter_dims_to_operand_dims={0}, index_vector_dim=0, to_apply=narrow",
       {"f32[3] {1.001, 2.001, 3.001}", "s32[1] {1}", "f32[] 1"},
       "f32[3] {1.001, 3, 3.001}",
       0},
  };
  CHECK_OP_CASES(
      "narrow { a = bf16[] parameter(0) b = bf16[] parameter(1) ROOT r = bf16[] add(a, b) }\n",
      cases);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(gathers_by_an_index_of_two_values),
      cmocka_unit_test(odd_types_keep_their_bits),
      cmocka_unit_test(scatters_of_rows_add_repeats_and_drop_strays),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
