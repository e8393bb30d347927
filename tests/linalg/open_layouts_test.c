/* The custom calls that XLA expands itself, whose matrices come in any layout. */
#include "tests/support/ops.h"

static void matrices_are_read_by_their_layouts(void **state) {
  (void)state;
  static const op_case cases[] = {
      {"f = (f32[2,2], f32[2]) custom-call(a), custom_call_target=\"Qr\"\n"
       "packed = f32[2,2] get-tuple-element(f), index=0",
       {"f32[2,2] {{3, 10}, {4, 5}}"},
       "f32[2,2] {{-5, -10}, {0.5, -5}}",
       8},
      {"custom-call(a, b), custom_call_target=\"ProductOfElementaryHouseholderReflectors\"",
       {"f32[1,3,2] {{{9, 9}, {1, 9}, {0, 9}}}", "f32[1,1] {{1}}"},
       "f32[1,3,2] {{{0, -1}, {-1, 0}, {-0, 0}}}",
       1},
      {"e = (f32[2,2], f32[2]) custom-call(a), custom_call_target=\"Eigh\", "
       "backend_config=\"1,1,15,0.000001\"\n"
       "values = f32[2] get-tuple-element(e), index=1",
       {"f32[2,2] {{2, 99}, {1, 2}}"},
       "f32[2] {1, 3}",
       8},
  };
  CHECK_OP_CASES("", cases);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(matrices_are_read_by_their_layouts)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
