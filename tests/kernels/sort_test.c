/* sort and topk. */
#include "tests/support/ops.h"

static const char regions[] =
    "total { x = f32[] parameter(0) y = f32[] parameter(1) r = pred[] compare(x, y), "
    "direction=LT, type=TOTALORDER }\n"
    "down { x = s4[] parameter(0) y = s4[] parameter(1) r = pred[] compare(y, x), "
    "direction=LT }\n"
    "wide { x = u64[] parameter(0) y = u64[] parameter(1) r = pred[] compare(x, y), "
    "direction=GT }\n"
    "size { x = c64[] parameter(0) y = c64[] parameter(1) \n"
    " u = f32[] abs(x) v = f32[] abs(y) r = pred[] compare(u, v), direction=LT }\n"
    "gap { x = s32[] parameter(0) y = s32[] parameter(1) d = s32[] subtract(x, y)\n"
    " z = s32[] constant(0) r = pred[] compare(d, z), direction=LT }\n"
    "jax { x = f16[] parameter(0) y = f16[] parameter(1) i = s32[] parameter(2)\n"
    " j = s32[] parameter(3) zero = f16[] constant(0) none = f16[] constant(nan)\n"
    " x0 = pred[] compare(x, zero), direction=EQ x1 = f16[] select(x0, zero, x)\n"
    " x2 = pred[] compare(x, x), direction=NE x3 = f16[] select(x2, none, x1)\n"
    " y0 = pred[] compare(y, zero), direction=EQ y1 = f16[] select(y0, zero, y)\n"
    " y2 = pred[] compare(y, y), direction=NE y3 = f16[] select(y2, none, y1)\n"
    " r = pred[] compare(x3, y3), direction=LT, type=TOTALORDER }\n"
    "both { x = s8[] parameter(0) y = s8[] parameter(1) u = f64[] parameter(2)\n"
    " v = f64[] parameter(3) less = pred[] compare(x, y), direction=LT\n"
    " tie = pred[] compare(x, y), direction=EQ rest = pred[] compare(u, v), direction=GT\n"
    " then = pred[] and(tie, rest) r = pred[] or(less, then) }\n";

static void sorting(void **state) {
  static const op_case cases[] = {
      {"sort(a), dimensions={0}, to_apply=total",
       {"f32[6] {0, nan, -0, inf, -1, -inf}"},
       "f32[6] {-inf, -1, -0, 0, inf, nan}",
       0},
      {"sort(a), dimensions={0}, to_apply=down",
       {"s4[3,2] {{-8, 1}, {7, 2}, {0, -3}}"},
       "s4[3,2] {{7, 2}, {0, 1}, {-8, -3}}",
       0},
      {"sort(a), dimensions={0}, to_apply=wide",
       {"u64[3] {4294967295, 18446744073709551615, 4294967296}"},
       "u64[3] {18446744073709551615, 4294967296, 4294967295}",
       0},
      {"sort(a), dimensions={0}, is_stable=true, to_apply=size",
       {"c64[3] {(0, 5), (1, 1), (3, 4)}"},
       "c64[3] {(1, 1), (0, 5), (3, 4)}",
       0},
      {"sort(a), dimensions={1}, to_apply=gap",
       {"s32[2,3] {{3, 1, 2}, {6, 5, 4}}"},
       "s32[2,3] {{1, 2, 3}, {4, 5, 6}}",
       0},
      {"sort(a, b), dimensions={0}, is_stable=true, to_apply=jax",
       {"f16[5] {-nan, 0, inf, -0, nan}", "s32[5] {0, 1, 2, 3, 4}"},
       "(f16[5] {0, -0, inf, nan, nan}, s32[5] {1, 3, 2, 0, 4})",
       0},
      {"sort(a, b), dimensions={0}, to_apply=both",
       {"s8[4] {1, -1, 1, -1}", "f64[4] {1, 2, 3, 4}"},
       "(s8[4] {-1, -1, 1, 1}, f64[4] {4, 2, 3, 1})",
       0},
      {"sort(a), dimensions={0}, to_apply=total", {"f32[0] {}"}, "f32[0] {}", 0},
      {"topk(a), k=8, largest=true",
       {"f32[8] {0, -0, nan, -nan, 1, 0, 1, -inf}"},
       "(f32[8] {nan, 1, 1, 0, 0, -0, -inf, nan}, s32[8] {2, 4, 6, 0, 5, 1, 7, 3})",
       0},
      {"topk(a), k=2, largest=false",
       {"s8[2,4] {{3, -1, 2, -1}, {0, 0, 0, -9}}"},
       "(s8[2,2] {{-1, -1}, {-9, 0}}, s32[2,2] {{1, 3}, {3, 0}})",
       0},
  };
  (void)state;
  CHECK_OP_CASES(regions, cases);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sorting),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
