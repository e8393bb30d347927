/* What each pass rewrites, and what it must leave. tests/random checks that values do not change.
 */
#include <stdio.h>

#include "codec/base/buffer.h"
#include "runtime/passes/patterns.h"
#include "tests/support/flat.h"

#define assert_gives(pass, text, ops) assert_string_equal(ops_of(after_pass(pass, text)), ops)
#define X "ENTRY e { x = f32[4,6] parameter(0) "

static void flattening_leaves_only_arrays(void **state) {
  (void)state;
  assert_gives(
      rp_remove_dead_code,
      "f { p = (f32[2], (f32[2])) parameter(0) a = f32[2] get-tuple-element(p), index=0"
      "  i = (f32[2]) get-tuple-element(p), index=1 b = f32[2] get-tuple-element(i), index=0"
      "  ROOT s = f32[2] add(a, b) }"
      "ENTRY e { p = (f32[2], (f32[2])) parameter(0) c = (f32[2], (f32[2])) copy(p)"
      "  ROOT r = f32[2] call(c), to_apply=f }",
      "add");
  assert_gives(rp_remove_dead_code,
               "ENTRY e { x = f32[2,3]{0,1} parameter(0) ROOT n = f32[2,3]{1,0} negate(x) }",
               "transpose negate");
  assert_gives(rp_remove_dead_code,
               "ENTRY e { x = f32[2,3]{0,1} parameter(0) ROOT b = f32[3,2]{1,0} bitcast(x) }", "");
}

static void inlining_has_a_budget(void **state) {
  (void)state;
  rp_env env = test_env();
  rp_buffer text = rp_buffer_make(&env);
  rp_buffer_text(&text, "f0 { x = f32[] parameter(0) ROOT n = f32[] negate(x) }\n");
  for (int i = 1; i <= 60; i++)
    rp_buffer_format(&text,
                     "%sf%d { x = f32[] parameter(0) y = f32[] call(x), to_apply=f%d ROOT z = "
                     "f32[] call(y), to_apply=f%d }\n",
                     i == 60 ? "ENTRY " : "", i, i - 1, i - 1);
  const rp_flat *flat = flat_from_text(text.data);
  assert_string_equal(ops_of(flat->entry), "call get-tuple-element call get-tuple-element");
  assert_true(flat->arena->held < 64 << 20);
  rp_buffer_free(&text);
}

static void dead_code_goes_and_effects_stay(void **state) {
  (void)state;
  assert_gives(rp_remove_dead_code,
               X "d = f32[4,6] negate(x) a = f32[4,6] abs(x) t = token[] after-all()"
                 "o = token[] outfeed(a, t), outfeed_shape=f32[4,6] ROOT r = f32[4,6] sine(x) }",
               "abs outfeed sine");
}

static void constants_fold(void **state) {
  (void)state;
  const rp_computation *entry = after_pass(
      rp_fold_constants, "ENTRY e { a = s32[3] constant({1, 2, 3}) b = s32[3] multiply(a, a) s = "
                         "s32[1] slice(b), slice={[2:3]} ROOT r = s32[] reshape(s) }");
  int64_t value = 0;
  assert_string_equal(ops_of(entry), "constant");
  assert_true(rp_constant_integer(entry->root->operands[0], 0, &value));
  assert_int_equal(value, 9);
  /* The result is a denormal, or zero if the run flushes. */
  assert_gives(rp_fold_constants,
               "ENTRY e { a = f32[] constant(1e-20) ROOT b = f32[] multiply(a, a) }",
               "constant multiply");
}

static void ops_simplify(void **state) {
  (void)state;
  assert_gives(
      rp_simplify,
      X
      "i = s32[] constant(9) ROOT s = f32[2,2] dynamic-slice(x, i, i), dynamic_slice_sizes={2,2} }",
      "slice");
  assert_gives(rp_simplify,
               X "y = f32[4,6] negate(x) c = f32[8,6] concatenate(y, x), dimensions={0} ROOT s = "
                 "f32[4,6] slice(c), slice={[4:8], [0:6]} }",
               "");
  assert_gives(rp_simplify,
               X "t = f32[6,4] transpose(x), dimensions={1,0} ROOT d = f32[6,6] dot(t, x), "
                 "lhs_contracting_dims={1}, rhs_contracting_dims={0} }",
               "dot");
  assert_gives(rp_simplify,
               "ENTRY e { x = f32[] parameter(0) b = f32[9] broadcast(x), dimensions={} ROOT s = "
               "f32[9] sine(b) }",
               "sine broadcast");
  /* x + 0 is not x when that is -0. */
  assert_gives(rp_simplify,
               "ENTRY e { x = f32[] parameter(0) z = f32[] constant(0) ROOT s = f32[] add(x, z) }",
               "constant add");
}

static void only_a_scatter_in_range_becomes_an_update(void **state) {
  (void)state;
  for (int row = 3; row <= 4; row++) {
    char text[1024];
    snprintf(text, sizeof text,
             REDUCERS X "i = s32[1] constant({%d}) u = f32[6] parameter(1) ROOT s = f32[4,6] "
                        "scatter(x, i, u), update_window_dims={0},"
                        " inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
                        "index_vector_dim=0, to_apply=sum }",
             row);
    assert_int_equal(after_pass(rp_simplify, text)->root->operands[0]->op,
                     row < 4 ? RP_OP_DYNAMIC_UPDATE_SLICE : RP_OP_SCATTER);
  }
}

static void equal_instructions_merge(void **state) {
  (void)state;
  assert_gives(rp_merge_common,
               X "a = f32[4,6] sine(x) b = f32[4,6] sine(x) ROOT r = f32[4,6] add(a, b) }",
               "sine add");
  assert_gives(rp_merge_common,
               X "a = pred[4,6] compare(x, x), direction=LT b = pred[4,6] compare(x, x), "
                 "direction=LE ROOT r = pred[4,6] or(a, b) }",
               "compare compare or");
  assert_gives(rp_merge_common,
               "ENTRY e { a = f32[] constant(0) b = f32[] constant(-0) ROOT r = f32[] add(a, b) }",
               "constant constant add");
  assert_gives(rp_merge_common,
               "ENTRY e { a = f32[] parameter(0) b = f32[2] rng(a, a), distribution=rng_normal c = "
               "f32[2] rng(a, a), distribution=rng_normal ROOT r = f32[2] add(b, c) }",
               "rng rng add");
}

/* A loop whose state is a counter, x, and an invariant w, and which adds sin(w) to x. */
static const char *loop_text(int size, int trips) {
  static char text[2048];
  char shape[64];
  snprintf(shape, sizeof shape, "(s32[], f32[%d], f32[%d])", size, size);
  snprintf(text, sizeof text,
           "body { p = %1$s parameter(0) i = s32[] get-tuple-element(p), index=0 x = f32[%2$d] "
           "get-tuple-element(p), index=1"
           "  w = f32[%2$d] get-tuple-element(p), index=2 one = s32[] constant(1) j = s32[] add(i, "
           "one) s = f32[%2$d] sine(w)"
           "  y = f32[%2$d] add(x, s) ROOT t = %1$s tuple(j, y, w) }"
           "test { p = %1$s parameter(0) i = s32[] get-tuple-element(p), index=0 n = s32[] "
           "constant(%3$d) ROOT c = pred[] compare(i, n), direction=LT }"
           "ENTRY e { x = f32[%2$d] parameter(0) z = s32[] constant(0) t = %1$s tuple(z, x, x) l = "
           "%1$s while(t), condition=test, body=body"
           "  ROOT r = f32[%2$d] get-tuple-element(l), index=1 }",
           shape, size, trips);
  return text;
}

static void short_loops_over_large_arrays_unroll(void **state) {
  (void)state;
  assert_gives(rp_unroll_loops, loop_text(4096, 2), "sine add sine add");
  assert_gives(rp_unroll_loops, loop_text(4, 0), "");
  assert_gives(rp_unroll_loops, loop_text(4, 2), "constant while get-tuple-element");
  assert_gives(rp_unroll_loops, loop_text(4096, 100), "constant while get-tuple-element");
}

static void invariants_leave_their_loop(void **state) {
  (void)state;
  const rp_computation *entry = after_pass(rp_hoist_invariants, loop_text(4, 100));
  assert_string_equal(ops_of(entry), "constant sine while get-tuple-element");
  assert_string_equal(ops_of(first_op(entry, RP_OP_WHILE)->callees[0]), "constant add add");
}

static void ops_are_recast_for_fusion(void **state) {
  (void)state;
  assert_gives(rp_lower_for_fusion,
               X "v = f32[6] parameter(1) ROOT d = f32[4] dot(x, v), lhs_contracting_dims={1}, "
                 "rhs_contracting_dims={0} }",
               "broadcast multiply constant reduce");
  assert_gives(rp_lower_for_fusion,
               "ENTRY e { x = f32[64,64] parameter(0) ROOT d = f32[64,64] dot(x, x), "
               "lhs_contracting_dims={1}, rhs_contracting_dims={0} }",
               "dot");
  assert_gives(rp_lower_for_fusion,
               REDUCERS X "i = f32[] parameter(1) ROOT w = f32[4,6] reduce-window(x, i), "
                          "window={size=1x3 pad=0_0x1_1}, to_apply=most }",
               "constant pad reduce-window");
  assert_gives(rp_lower_for_fusion,
               REDUCERS X "i = f32[] parameter(1) ROOT w = f32[4,6] reduce-window(x, i), "
                          "window={size=1x6 pad=0_0x5_0}, to_apply=sum }",
               "reduce-window");
  const rp_computation *entry = after_pass(
      rp_lower_for_fusion, REDUCERS "ENTRY e { x = f32[65536] parameter(0) i = f32[] parameter(1) "
                                    "ROOT r = f32[] reduce(x, i), dimensions={0}, to_apply=sum }");
  assert_string_equal(rp_shape_brief(&first_op(entry, RP_OP_REDUCE)->shape).text, "f32[64]");
}

static void updates_wait_for_other_readers(void **state) {
  (void)state;
  assert_gives(rp_delay_updates,
               X "i = s32[] parameter(1) u = f32[1,6] parameter(2) d = f32[4,6] "
                 "dynamic-update-slice(x, u, i, i)"
                 "n = f32[4,6] negate(x) ROOT r = f32[4,6] add(d, n) }",
               "negate dynamic-update-slice add");
}

static void scalars_replace_their_broadcasts(void **state) {
  (void)state;
  assert_gives(rp_sink_scalars,
               X "s = f32[] parameter(1) b = f32[4,6] broadcast(s), dimensions={} ROOT r = "
                 "f32[4,6] add(x, b) }",
               "add");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(flattening_leaves_only_arrays),
      cmocka_unit_test(inlining_has_a_budget),
      cmocka_unit_test(dead_code_goes_and_effects_stay),
      cmocka_unit_test(constants_fold),
      cmocka_unit_test(ops_simplify),
      cmocka_unit_test(only_a_scatter_in_range_becomes_an_update),
      cmocka_unit_test(equal_instructions_merge),
      cmocka_unit_test(short_loops_over_large_arrays_unroll),
      cmocka_unit_test(invariants_leave_their_loop),
      cmocka_unit_test(ops_are_recast_for_fusion),
      cmocka_unit_test(updates_wait_for_other_readers),
      cmocka_unit_test(scalars_replace_their_broadcasts),
  };
  return cmocka_run_group_tests(tests, NULL, flat_teardown);
}
