/* The shapes, attributes and errors that the builder gives. */
#include <reprise/builder.h>

#include "codec/base/buffer.h"
#include "codec/hlo/opcode.h"
#include "codec/value/shape.h"
#include "tests/support/test.h"

#define F32 RP_TYPE_F32
#define S32 RP_TYPE_S32

static rp_builder *create(const rp_options *opts) {
  rp_builder *b;
  return rp_builder_create("test", opts, &b, &test_error) == RP_OK ? b : NULL;
}

static rp_status finish(rp_builder *b) {
  rp_module *module;
  rp_status status = rp_builder_finish(b, &module, &test_error);
  assert_true((status == RP_OK) == (module != NULL));
  rp_module_release(module);
  return status;
}

static rp_node *parameter(rp_builder *b, rp_type type, rp_int_list dims, const char *name) {
  return rp_build_parameter(b, &(rp_shape){.type = type, .count = (int)dims.count, .dims = dims.at},
                            name);
}

/* A computation of two f32 scalars: a binary op, or a comparison. */
static rp_builder *of_two(rp_builder *b, const char *what) {
  rp_builder *inner = rp_builder_nest(b, what);
  rp_node *x = parameter(inner, F32, RP_NO_INTS, "x"), *y = parameter(inner, F32, RP_NO_INTS, "y");
  if (strlen(what) == 2)
    rp_build_compare(inner, what, x, y, false);
  else
    rp_build_binary(inner, what, x, y);
  return inner;
}

/* A module with every function of the builder in it, and what its text must hold. */
typedef struct {
  rp_builder *b;
  rp_node *s, *v, *m, *square, *i, *iv;
  const char *phrases[80];
  int count;
} tour;

static rp_node *expect(tour *t, rp_node *node, const char *shape, const char *phrase) {
  if (node) assert_string_equal(rp_shape_brief(rp_node_shape(node)).text, shape);
  t->phrases[t->count++] = phrase;
  return node;
}

static void tour_elements(tour *t) {
  rp_builder *b = t->b;
  expect(t, rp_build_array(b, S32, RP_INTS(3), (int32_t[]){7, 8, 9}), "s32[3]",
         "constant({7, 8, 9})");
  expect(t, rp_build_array(b, F32, RP_INTS(0), NULL), "f32[0]", "constant({})");
  expect(t, rp_build_scalar(b, RP_TYPE_BF16, 1.5), "bf16[]", "constant(1.5)");
  expect(t, rp_build_iota(b, S32, RP_INTS(2, 3), 1), "s32[2,3]", "iota_dimension=1");
  expect(t, rp_build_rng(b, "rng_normal", t->s, t->s, RP_INTS(5)), "f32[5]",
         "distribution=rng_normal");
  rp_node *key = parameter(b, RP_TYPE_U64, RP_INTS(2), NULL);
  expect(t, rp_build_rng_bits(b, "rng_philox", key, RP_TYPE_U8, RP_INTS(3)), "(u64[2], u8[3])",
         "algorithm=rng_philox");
  expect(t, rp_build_unary(b, "is-finite", t->v), "pred[4]", "is-finite(");
  expect(t, rp_build_binary(b, "complex", t->s, t->m), "c64[2,3]", "complex(");
  rp_node *less = expect(t, rp_build_compare(b, "LE", t->v, t->s, true), "pred[4]",
                         "direction=LE, type=TOTALORDER");
  expect(t, rp_build_select(b, less, t->s, t->v), "f32[4]", "select(");
  expect(t, rp_build_clamp(b, t->v, t->s, t->s), "f32[4]", "clamp(");
  expect(t, rp_build_convert(b, t->v, RP_TYPE_S8), "s8[4]", "convert(");
  expect(t, rp_build_bitcast_convert(b, t->v, RP_TYPE_U16), "u16[4,2]", "bitcast-convert(");
  expect(t, rp_build_reduce_precision(b, t->v, 5, 2), "f32[4]", "exponent_bits=5, mantissa_bits=2");
  expect(t, rp_build_map(b, RP_NODES(t->s, t->m), of_two(b, "GT")), "pred[2,3]", "map(");
}

static void tour_movement(tour *t) {
  rp_builder *b = t->b;
  expect(t, rp_build_broadcast(b, t->v, RP_INTS(2, 4), RP_INTS(1)), "f32[2,4]", "broadcast(");
  expect(t, rp_build_reshape(b, t->m, RP_INTS(6)), "f32[6]", "reshape(");
  expect(t, rp_build_transpose(b, t->m, RP_INTS(1, 0)), "f32[3,2]", "dimensions={1,0}");
  expect(t, rp_build_reverse(b, t->m, RP_INTS(1)), "f32[2,3]", "reverse(");
  expect(t, rp_build_concatenate(b, RP_NODES(t->m, t->square), 0), "f32[5,3]", "concatenate(");
  expect(t, rp_build_slice(b, t->v, RP_INTS(1), RP_INTS(4), RP_INTS(2)), "f32[2]",
         "slice={[1:4:2]}");
  expect(t, rp_build_pad(b, t->v, t->s, RP_INTS(-1), RP_NO_INTS, RP_INTS(2)), "f32[9]",
         "padding=-1_0_2");
  rp_node *part = expect(t, rp_build_dynamic_slice(b, t->v, RP_NODES(t->i), RP_INTS(2)), "f32[2]",
                         "dynamic_slice_sizes={2}");
  expect(t, rp_build_dynamic_update_slice(b, t->v, part, RP_NODES(t->i)), "f32[4]",
         "dynamic-update-slice(");
  rp_index_spec rows = {.window_dims = RP_INTS(1),
                        .collapsed_dims = RP_INTS(0),
                        .index_map = RP_INTS(0),
                        .index_vector_dim = 1};
  rp_node *picked = expect(t, rp_build_gather(b, t->m, t->iv, &rows, RP_INTS(1, 3)), "f32[4,3]",
                           "slice_sizes={1,3}");
  expect(t, rp_build_scatter(b, RP_NODES(t->m), t->iv, RP_NODES(picked), &rows, of_two(b, "add")),
         "f32[2,3]", "update_window_dims={1}");
  expect(t, rp_build_op(b, "set-dimension-size", RP_NODES(t->v, t->i), NULL, RP_INTS(0), NULL),
         "f32[<=4]", "set-dimension-size(");
  rp_shape column_major = {
      .type = F32, .count = 2, .dims = (int64_t[]){2, 3}, .minor_to_major = (int64_t[]){0, 1}};
  expect(t, rp_build_op(b, "copy", RP_NODES(t->m), &column_major, RP_NO_INTS, NULL), "f32[2,3]",
         "{0,1} copy(");
}

static void tour_reductions(tour *t) {
  rp_builder *b = t->b, *add = of_two(b, "add"), *less = of_two(b, "LT");
  expect(t, rp_build_reduce(b, RP_NODES(t->m), RP_NODES(t->s), RP_INTS(0), add), "f32[3]",
         "reduce(");
  rp_window_spec window = {.size = RP_INTS(2), .stride = RP_INTS(3), .pad_high = RP_INTS(1)};
  rp_node *pooled =
      expect(t, rp_build_reduce_window(b, RP_NODES(t->v), RP_NODES(t->s), &window, add), "f32[2]",
             "window={size=2 stride=3 pad=0_1}");
  expect(t, rp_build_select_and_scatter(b, t->v, pooled, t->s, &window, less, add), "f32[4]",
         "select=%LT");
  expect(t, rp_build_sort(b, RP_NODES(t->m), 1, less), "f32[2,3]", "is_stable=true");
  expect(t, rp_build_topk(b, t->m, 1, false), "(f32[2,1], s32[2,1])", "largest=false");
  expect(t, rp_build_op(b, "all-reduce", RP_NODES(t->v), NULL, RP_NO_INTS, add), "f32[4]",
         "all-reduce(");
}

static void tour_algebra(tour *t) {
  rp_builder *b = t->b;
  expect(t, rp_build_dot(b, t->m, t->square, NULL, RP_TYPE_INVALID), "f32[2,3]",
         "lhs_contracting_dims={1}");
  rp_dot_spec by_rows = {RP_INTS(1), RP_INTS(1), RP_INTS(0), RP_INTS(0)};
  expect(t, rp_build_dot(b, t->m, t->m, &by_rows, RP_TYPE_F64), "f64[2]", "rhs_batch_dims={0}");
  expect(t, rp_build_ragged_dot(b, t->m, t->square, t->iv, NULL, 1, RP_NO_INTS, F32), "f32[4,2,3]",
         "lhs_ragged_dims={1}");
  expect(t, rp_build_scaled_dot(b, t->v, t->v, t->v, t->s, NULL, F32), "f32[]", "scaled-dot(");
  rp_node *image = parameter(b, F32, RP_INTS(1, 4, 9), NULL),
          *kernel = parameter(b, F32, RP_INTS(3, 2, 6), NULL);
  expect(t,
         rp_build_convolution(b, image, kernel, "bf0_0io->b0f",
                              &(rp_window_spec){.window_dilation = RP_INTS(2)}, 2, 1,
                              RP_TYPE_INVALID),
         "f32[1,5,6]", "dim_labels=bf0_0io->b0f");
  expect(t, rp_build_fft(b, "RFFT", t->v, RP_INTS(4)), "c64[3]", "fft_type=RFFT");
  expect(t, rp_build_cholesky(b, t->square, true), "f32[3,3]", "lower=true");
  expect(t, rp_build_triangular_solve(b, t->square, t->m, false, true, true, "ADJOINT"), "f32[2,3]",
         "transpose_a=ADJOINT");
  expect(t, rp_build_batch_norm(b, "batch-norm-training", RP_NODES(t->v, t->v, t->v), 0.5F, 0),
         "(f32[4], f32[4], f32[4])", "epsilon=0.5");
}

static void tour_control(tour *t) {
  rp_builder *b = t->b, *add = of_two(b, "add");
  rp_builder *halve = rp_builder_nest(b, NULL), *finite = rp_builder_nest(b, NULL);
  rp_node *x = parameter(halve, F32, RP_NO_INTS, "x");
  rp_build_binary(halve, "multiply", x, rp_build_scalar(halve, F32, 0.5));
  rp_build_unary(finite, "is-finite", parameter(finite, F32, RP_NO_INTS, "x"));
  expect(t, rp_build_call(b, RP_NODES(t->s, t->s), add), "f32[]", " call(");
  expect(t, rp_build_while(b, t->s, finite, halve), "f32[]", "while(");
  expect(t, rp_build_conditional(b, t->i, RP_NODES(t->s, t->s), (rp_builder *[]){halve, halve}),
         "f32[]", "branch_computations=");
  expect(t, rp_build_scan(b, RP_NODES(t->v), RP_NODES(t->s), 0, true, add), "f32[]",
         "num_carries=1");
  rp_node *pair = rp_build_tuple(b, RP_NODES(t->v, rp_build_tuple(b, RP_NODES(t->i))));
  expect(t, rp_build_select(b, rp_build_scalar(b, RP_TYPE_PRED, 1), pair, pair),
         "(f32[4], (s32[]))", "tuple(");
  rp_node *fed = expect(t, rp_build_infeed(b, rp_build_token(b, RP_NO_NODES), rp_node_shape(t->v)),
                        "(f32[4], token[])", "infeed(");
  expect(t, rp_build_outfeed(b, t->m, rp_build_element(b, fed, 1)), "token[]", "outfeed(");
  expect(t, rp_build_custom_call(b, "mine", RP_NODES(t->v), rp_node_shape(t->m), "fast", true),
         "f32[2,3]", "backend_config=\"fast\"");
}

static rp_status take_tour(tour *t, const rp_options *opts, rp_module **out) {
  RP_TRY(rp_builder_create("tour", opts, &t->b, &test_error));
  t->s = parameter(t->b, F32, RP_NO_INTS, "s");
  t->v = parameter(t->b, F32, RP_INTS(4), "v");
  t->m = parameter(t->b, F32, RP_INTS(2, 3), "the matrix");
  t->square = parameter(t->b, F32, RP_INTS(3, 3), "v");
  t->i = parameter(t->b, S32, RP_NO_INTS, NULL);
  t->iv = parameter(t->b, S32, RP_INTS(4), NULL);
  tour_elements(t);
  tour_movement(t);
  tour_reductions(t);
  tour_algebra(t);
  tour_control(t);
  rp_builder_alias(t->b, RP_NO_INTS, 2, RP_NO_INTS);
  t->phrases[t->count++] = "input_output_alias=";
  return rp_builder_finish(t->b, out, &test_error);
}

static void every_op_has_its_shape_and_attributes(void **state) {
  (void)state;
  tour t = {0};
  rp_module *module, *again;
  assert_ok(take_tour(&t, NULL, &module));
  rp_env env = test_env();
  rp_buffer text = rp_buffer_make(&env);
  assert_ok(rp_module_print(module, rp_buffer_as_sink(&text), NULL, &test_error));
  for (int i = 0; i < t.count; i++)
    if (!strstr(text.data, t.phrases[i])) fail_msg("no %s in\n%s", t.phrases[i], text.data);
  assert_ok(rp_module_parse(text_bytes(text.data), NULL, &again, &test_error));
  rp_module_release(again);
  rp_module_release(module);
  rp_buffer_free(&text);
}

static rp_status tour_once(const rp_options *opts, void *context) {
  (void)context;
  rp_module *module = NULL;
  rp_status status = take_tour(&(tour){0}, opts, &module);
  rp_module_release(module);
  return status;
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  fail_each_allocation(tour_once, NULL);
}

static void the_result_is_the_last_op_unless_named(void **state) {
  (void)state;
  for (int named = 0; named < 2; named++) {
    rp_builder *b = create(NULL);
    rp_node *first = rp_build_scalar(b, S32, 123);
    if (named) rp_builder_set_result(b, first);
    rp_build_scalar(b, F32, 1);
    rp_module *module;
    assert_ok(rp_builder_finish(b, &module, &test_error));
    assert_int_equal(rp_module_result_shape(module)->type, named ? S32 : F32);
    rp_module_release(module);
  }
}

static void the_first_error_sticks(void **state) {
  (void)state;
  rp_builder *b = create(NULL), *inner = rp_builder_nest(b, "inner");
  rp_node *x = parameter(inner, F32, RP_INTS(2), "x"), *y = parameter(inner, F32, RP_INTS(3), "y");
  assert_null(rp_build_binary(inner, "add", x, y));
  assert_null(rp_build_unary(b, "no such op", NULL));
  assert_null(rp_build_scalar(b, F32, 1));
  assert_null(rp_builder_nest(b, NULL));
  assert_null(rp_build_scalar(NULL, F32, 1));
  assert_fails(finish(b), RP_INVALID,
               "call 4, rp_build_binary in \"inner\": operands 0 and 1 have different dimensions");
}

/* Makes the call with a fresh builder b, its vector v, and a computation add that it has not used.
 */
#define assert_refused(call, words)                                                                \
  do {                                                                                             \
    rp_builder *b = create(NULL), *add = of_two(b, "add");                                         \
    rp_node *v = parameter(b, F32, RP_INTS(4), "v");                                               \
    assert_true(add &&v);                                                                          \
    call;                                                                                          \
    assert_fails(finish(b), RP_INVALID, words);                                                    \
  } while (0)

static void misuse_is_an_error(void **state) {
  (void)state;
  assert_fails(finish(create(NULL)), RP_INVALID, "\"main\" has no ops");
  assert_refused(rp_build_unary(b, "negative", v), "\"negative\" is not an opcode");
  assert_refused(rp_build_unary(b, "add", v), "the number of operands is 1, but must be 2");
  assert_refused(rp_build_binary(b, "compare", v, v), "a function of its own");
  assert_refused(rp_build_compare(b, "<", v, v, false), "\"<\" is not one of EQ, NE, GE");
  assert_refused(rp_build_unary(b, "negate", NULL), "operand 0 is NULL");
  assert_refused(rp_build_unary(add, "negate", v), "operand 0 belongs to another builder");
  assert_refused(rp_builder_set_result(add, v), "belongs to another builder");
  assert_refused(rp_build_call(add, RP_NO_NODES, add), "cannot call itself");
  assert_refused(rp_build_call(add, RP_NO_NODES, b), "not nested in this module's builder");
  assert_refused(rp_build_call(b, RP_NO_NODES, rp_builder_nest(b, "empty")), "has no ops");
  assert_refused((rp_build_map(b, RP_NODES(v, v), add), rp_build_scalar(add, F32, 1)),
                 "can no longer change");
  assert_refused(rp_build_parameter(b, NULL, NULL), "the shape is NULL");
  assert_refused(rp_build_constant(b, NULL), "the literal is NULL");
  assert_refused(rp_build_array(b, F32, RP_INTS(2), NULL), "the data is NULL");
  assert_refused(rp_build_scalar(b, RP_TYPE_TUPLE, 1), "tuple is not an element type");
  assert_refused(rp_build_reshape(b, v, RP_INTS(-4)), "negative size");
  assert_refused(rp_build_reshape(b, v, ((rp_int_list){NULL, 1})), "is NULL or too long");
  assert_refused(rp_build_slice(b, v, RP_INTS(0), RP_INTS(1), RP_INTS(1, 1)),
                 "strides has 2 entries for 1");
  assert_refused(rp_build_convolution(b, v, v, "b01f", NULL, 1, 1, F32), "is not like");
  assert_refused(rp_build_op(b, "copy", RP_NODES(v), &(rp_shape){.type = F32}, RP_NO_INTS, NULL),
                 "must be f32[4]");
  assert_refused(rp_builder_alias(b, RP_NO_INTS, 3, RP_NO_INTS), "there is no parameter 3");
}

/* Whatever the opcode, attributes left at zero are refused or are sound. */
static void any_opcode_is_safe_without_attributes(void **state) {
  (void)state;
  for (int op = RP_OP_UNKNOWN + 1; op < RP_OP_END; op++)
    for (size_t count = 0; count <= 6; count++) {
      rp_builder *b = create(NULL);
      rp_node *v = parameter(b, F32, RP_INTS(4), "v");
      rp_node *node =
          rp_build_op(b, rp_op_name((rp_op)op),
                      (rp_node_list){RP_NODES(v, v, v, v, v, v).at, count}, NULL, RP_NO_INTS, NULL);
      assert_int_equal(finish(b), node ? RP_OK : RP_INVALID);
    }
}

static void a_discarded_builder_leaves_nothing(void **state) {
  (void)state;
  counter counts = {0};
  rp_allocator allocator = counting_allocator(&counts);
  rp_builder *b = create(&(rp_options){.struct_size = sizeof(rp_options), .allocator = &allocator});
  rp_builder_discard(of_two(b, "add"));
  assert_non_null(rp_build_scalar(b, F32, 1));
  rp_builder_discard(b);
  assert_int_equal(counts.live_blocks, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_op_has_its_shape_and_attributes),
                                     cmocka_unit_test(any_allocation_may_fail),
                                     cmocka_unit_test(the_result_is_the_last_op_unless_named),
                                     cmocka_unit_test(the_first_error_sticks),
                                     cmocka_unit_test(misuse_is_an_error),
                                     cmocka_unit_test(any_opcode_is_safe_without_attributes),
                                     cmocka_unit_test(a_discarded_builder_leaves_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
