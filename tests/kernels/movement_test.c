/* Ops that move elements, gather among them. */
#include "tests/support/ops.h"

static void rearranging(void **state) {
  static const op_case cases[] = {
      {"broadcast(a), dimensions={0}", {"s8[2] {1, 2}"}, "s8[2,3] {{1, 1, 1}, {2, 2, 2}}", 0},
      {"broadcast(a), dimensions={1}",
       {"c128[2] {(1, 2), (3, 4)}"},
       "c128[2,2] {{(1, 2), (3, 4)}, {(1, 2), (3, 4)}}",
       0},
      {"broadcast(a), dimensions={}", {"f16[] 3"}, "f16[2] {3, 3}", 0},
      {"transpose(a), dimensions={1,0}",
       {"f64[2,3] {{1, 2, 3}, {4, 5, 6}}"},
       "f64[3,2] {{1, 4}, {2, 5}, {3, 6}}",
       0},
      {"reverse(a), dimensions={0,1}", {"u4[2,2] {{1, 2}, {3, 4}}"}, "u4[2,2] {{4, 3}, {2, 1}}", 0},
      {"slice(a), slice={[0:2:9], [1:5:2]}",
       {"s32[2,5] {{0, 1, 2, 3, 4}, {5, 6, 7, 8, 9}}"},
       "s32[1,2] {{1, 3}}",
       0},
      {"concatenate(a, b, c), dimensions={1}",
       {"s16[2,1] {{1}, {2}}", "s16[2,0] {{}, {}}", "s16[2,2] {{3, 4}, {5, 6}}"},
       "s16[2,3] {{1, 3, 4}, {2, 5, 6}}",
       0},
      {"pad(a, b), padding=1_2_1",
       {"s32[3] {1, 2, 3}", "s32[] 9"},
       "s32[8] {9, 1, 9, 2, 9, 3, 9, 9}",
       0},
      {"pad(a, b), padding=-1_-2_1", {"s32[4] {1, 2, 3, 4}", "s32[] 9"}, "s32[4] {9, 2, 9, 3}", 0},
      {"pad(a, b), padding=-3_3", {"f32[2] {1, 2}", "f32[] 9"}, "f32[2] {9, 9}", 0},
      {"pad(a, b), padding=1_1_5", {"f32[0] {}", "f32[] 9"}, "f32[2] {9, 9}", 0},
      {"iota(), iota_dimension=0", {0}, "bf16[2,2] {{0, 0}, {1, 1}}", 0},
      {"iota(), iota_dimension=1", {0}, "c64[2,2] {{(0, 0), (1, 0)}, {(0, 0), (1, 0)}}", 0},
      {"iota(), iota_dimension=0", {0}, "s2[5] {0, 1, -2, -1, 0}", 0},
      {"dynamic-slice(a, b), dynamic_slice_sizes={2}",
       {"s32[4] {0, 1, 2, 3}", "s8[] -5"},
       "s32[2] {0, 1}",
       0},
      {"dynamic-slice(a, b), dynamic_slice_sizes={2}",
       {"s32[4] {0, 1, 2, 3}", "u64[] 18446744073709551615"},
       "s32[2] {2, 3}",
       0},
      {"dynamic-slice(a, b, c), dynamic_slice_sizes={1,2}",
       {"s32[2,3] {{0, 1, 2}, {3, 4, 5}}", "u8[] 200", "u8[] 1"},
       "s32[1,2] {{4, 5}}",
       0},
      {"dynamic-update-slice(a, b, c, d)",
       {"s32[2,3] {{0, 1, 2}, {3, 4, 5}}", "s32[1,2] {{8, 9}}", "s64[] -1", "s64[] 7"},
       "s32[2,3] {{0, 8, 9}, {3, 4, 5}}",
       0},
      {"dynamic-update-slice(a, b, c)",
       {"s32[2] {1, 2}", "s32[0] {}", "s32[] 2"},
       "s32[2] {1, 2}",
       0},
      {"x = s32[2,1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, "
       "1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, "
       "1, 1, 1, 1, 1, 1, 1, 1, 1,3] reshape(a)\n"
       "y = s32[3,1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, "
       "1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, "
       "1, 1, 1, 1, 1, 1, 1, 1, 1,2] transpose(x), dimensions={63, 62, 61, 60, 59, 58, 57, "
       "56, 55, 54, 53, 52, 51, 50, 49, 48, 47, 46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, "
       "35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, "
       "14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0}\n"
       "z = s32[6] reshape(y)",
       {"s32[6] {0, 1, 2, 3, 4, 5}"},
       "s32[6] {0, 3, 1, 4, 2, 5}",
       0},
  };
  (void)state;
  CHECK_OP_CASES("", cases);
}

static void gathering(void **state) {
  static const op_case cases[] = {
      {"table = s32[2,5] constant({{0, 1, 2, 3, 4}, {0, 1, 2, 3, 4}})\n"
       "columns = s32[2,5] gather(table, a), offset_dims={0}, collapsed_slice_dims={1}, "
       "start_index_map={1}, index_vector_dim=1, slice_sizes={2,1}\n"
       "one = s32[] constant(1)\n"
       "ones = s32[2,5] broadcast(one), dimensions={}\n"
       "sum = s32[2,5] add(columns, ones)",
       {"s32[5] {0, 1, 2, 3, 4}"},
       "s32[2,5] {{1, 2, 3, 4, 5}, {1, 2, 3, 4, 5}}",
       0},
      {"gather(a, b), offset_dims={1}, collapsed_slice_dims={}, start_index_map={0}, "
       "index_vector_dim=1, slice_sizes={2}",
       {"f32[4] {0, 1, 2, 3}", "s64[3,1] {{-9223372036854775808}, {1}, {9223372036854775807}}"},
       "f32[3,2] {{0, 1}, {1, 2}, {2, 3}}",
       0},
      {"gather(a, b), offset_dims={}, collapsed_slice_dims={0,1}, start_index_map={1,0}, "
       "index_vector_dim=0, slice_sizes={1,1}",
       {"s8[2,3] {{0, 1, 2}, {3, 4, 5}}", "u4[2,2] {{2, 0}, {0, 15}}"},
       "s8[2] {2, 3}",
       0},
      {"gather(a, b), offset_dims={}, collapsed_slice_dims={1}, start_index_map={1}, "
       "operand_batching_dims={0}, start_indices_batching_dims={1}, index_vector_dim=2, "
       "slice_sizes={1,1}",
       {"s32[2,3] {{0, 1, 2}, {3, 4, 5}}", "s16[2,2] {{2, 0}, {1, 1}}"},
       "s32[2,2] {{2, 3}, {1, 4}}",
       0},
      {"gather(a, b), offset_dims={1}, collapsed_slice_dims={}, start_index_map={}, "
       "index_vector_dim=1, slice_sizes={2}",
       {"s32[3] {7, 8, 9}", "s32[2,0] {{}, {}}"},
       "s32[2,2] {{7, 8}, {7, 8}}",
       0},
      {"gather(a, b), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0}, "
       "index_vector_dim=1, slice_sizes={0}",
       {"s32[0] {}", "s32[2] {0, 5}"},
       "s32[2] {0, 0}",
       0},
  };
  (void)state;
  CHECK_OP_CASES("", cases);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rearranging),
      cmocka_unit_test(gathering),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
