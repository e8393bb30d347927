/* Kernels trust the verifier, so each mix of types and forms that it allows must also run. */
#include "tests/support/ops.h"

static const char regions[] =
    "add { x = f32[] parameter(0) y = f32[] parameter(1) ROOT r = f32[] add(x, y) }\n"
    "uneven { x = f32[] parameter(0) y = f16[] parameter(1) ROOT r = f32[] add(x, y) }\n"
    "boxed { x = f32[] parameter(0) y = f32[] parameter(1) s = f32[] add(x, y) ROOT r = (f32[]) "
    "tuple(s) }\n"
    "ge { x = f32[] parameter(0) y = f32[] parameter(1) ROOT r = pred[] compare(x, y), "
    "direction=GE }\n";

#define NARROW "bf16[3] {1, 4, 2}"
#define WIDE "f32[3] {10, 20, 30}"
#define SCATTER                                                                                    \
  "scatter(a, b, c), update_window_dims={}, inserted_window_dims={0}, "                            \
  "scatter_dims_to_operand_dims={0}, index_vector_dim=1, "

static const op_case cases[] = {
    {"add(a, b)", {NARROW, WIDE}, "f32[3] {11, 24, 32}", 0},
    {"add(a, a)", {WIDE}, "f16[3] {20, 40, 60}", 0},
    {"compare(a, b), direction=LT",
     {NARROW, "f64[3] {1.001, 4, 0}"},
     "pred[3] {true, false, false}",
     0},
    {"select(a, b, c)", {"pred[] true", NARROW, WIDE}, "f32[3] {1, 4, 2}", 0},
    {"clamp(a, b, c)", {"f32[] 2", NARROW, "f16[] 3"}, "bf16[3] {2, 3, 2}", 0},
    {"abs(a)", {"c64[] (3, 4)"}, "bf16[] 5", 0},
    {"reduce-precision(a), exponent_bits=8, mantissa_bits=7", {WIDE}, "bf16[3] {10, 20, 30}", 0},
    {"concatenate(a, b), dimensions={0}", {NARROW, WIDE}, "f32[6] {1, 4, 2, 10, 20, 30}", 0},
    {"pad(a, b), padding=1_0", {NARROW, "f32[] 7"}, "bf16[4] {7, 1, 4, 2}", 0},
    {"dynamic-update-slice(a, b, c)", {WIDE, "bf16[1] {7}", "s32[] 1"}, "f32[3] {10, 7, 30}", 0},
    {"map(a, b), dimensions={0}, to_apply=uneven", {NARROW, WIDE}, "bf16[3] {11, 24, 32}", 0},
    {"reduce(a, b), dimensions={0}, to_apply=add", {NARROW, "f16[] 0"}, "bf16[] 7", 0},
    {"reduce(a, b), dimensions={0}, to_apply=uneven", {NARROW, "f32[] 0"}, "f32[] 7", 0},
    {"reduce(a, b), dimensions={0}, to_apply=boxed", {WIDE, "f32[] 0"}, "f32[] 60", 0},
    {"reduce(a, b), dimensions={0}, to_apply=boxed", {WIDE, "f32[] 0"}, "(f32[] 60)", 0},
    {"reduce-window(a, b), window={size=2}, to_apply=uneven",
     {NARROW, "bf16[] 0"},
     "f32[2] {5, 6}",
     0},
    {"select-and-scatter(a, b, c), window={size=2}, select=ge, scatter=uneven",
     {NARROW, "f32[2] {10, 20}", "f16[] 0"},
     "bf16[3] {0, 30, 0}",
     0},
    {SCATTER "to_apply=uneven", {NARROW, "s32[3] {2, 2, 0}", WIDE}, "bf16[3] {31, 4, 32}", 0},
    {"sort(a), dimensions={0}, to_apply=ge", {NARROW}, "bf16[3] {4, 2, 1}", 0},
    {"dot(a, b), lhs_contracting_dims={0}, rhs_contracting_dims={0}",
     {NARROW, "s8[3] {1, -1, 2}"},
     "f64[] 1",
     0},
};

static void mixed_types_run(void **state) {
  (void)state;
  CHECK_OP_CASES(regions, cases);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(mixed_types_run)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
