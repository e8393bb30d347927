/* Each allocation fails in turn, in a tour of the API. The tour must report it or do without, leak
 * nothing, and then succeed on the same client. */
#include "codec/array/dlpack.h"
#include "tests/client/suite.h"

/* What a tour holds, to be released however far it got. */
typedef struct {
  rp_client *client;
  rp_executable *executable;
  rp_stream *stream;
  rp_canceller *canceller;
  rp_profile *profile;
  rp_model *model;
  rp_device_buffer *buffers[6];
  rp_literal *value;
  rp_bundle *bundles[2];
  struct DLManagedTensorVersioned *tensor;
} holdings;

static void release_holdings(holdings *held) {
  rp_stream_free(held->stream);
  rp_executable_release(held->executable);
  rp_canceller_release(held->canceller);
  rp_profile_free(held->profile);
  rp_model_free(held->model);
  for (size_t i = 0; i < RP_COUNT(held->buffers); i++) rp_device_buffer_release(held->buffers[i]);
  rp_literal_release(held->value);
  for (size_t i = 0; i < RP_COUNT(held->bundles); i++) rp_bundle_release(held->bundles[i]);
  if (held->tensor) ((rp_dl_versioned *)held->tensor)->deleter(held->tensor);
  rp_client_clear_feeds(held->client);
}

/* Made before the tour, with the usual allocator. */
static struct {
  rp_module *module;
  rp_literal *argument;
  rp_bundle *bundle, *inputs;
  const rp_compile_options *compile;
} given;

typedef rp_status tour_fn(holdings *held);

static rp_status take_tour(const rp_options *opts, void *context) {
  tour_fn *tour = *(tour_fn **)context;
  rp_client *owner;
  RP_TRY(open_client((rp_client_options){.threads = 2}, opts, &owner));
  /* With nothing kept for reuse, every allocation reaches the allocator that fails. */
  rp_cache_close(&owner->cache);
  holdings held = {.client = owner};
  rp_status status = tour(&held);
  release_holdings(&held);
  if (status == RP_NO_MEMORY) {
    held = (holdings){.client = owner};
    assert_ok(tour(&held));
    release_holdings(&held);
  }
  rp_client_free(owner);
  return status;
}

static rp_status expect(const rp_literal *value, const char *text) {
  assert_literal(value, text);
  return RP_OK;
}

static rp_status run_a_module(holdings *held) {
  static const float data[] = {1, 0, 2, 0, 3, 0, 4};
  rp_error *err = &test_error;
  rp_device_buffer **b = held->buffers;
  RP_TRY(rp_client_compile(held->client, given.module, given.compile, &held->executable, err));
  RP_TRY(rp_stream_create(held->client, 0, &held->stream, err));
  RP_TRY(rp_canceller_create(held->client, &held->canceller, err));
  RP_TRY(rp_device_buffer_from_literal(held->client, 0, given.argument, &b[0], err));
  RP_TRY(rp_device_buffer_from_host(held->client, 0, &(rp_shape){RP_TYPE_F32, DIMS(2, 2)}, data,
                                    RP_HOST_COPY_LATER, HOST(.byte_strides = (int64_t[]){16, 8}),
                                    &b[1], err));
  RP_TRY(rp_execute(held->executable, b, 2,
                    EXECUTE(.stream = held->stream, .donate = (bool[]){true, false},
                            .canceller = held->canceller),
                    &b[2], err));
  RP_TRY(rp_device_buffer_untuple(b[2], &b[3], 2, err));
  RP_TRY(rp_stream_synchronize(held->stream, err));
  RP_TRY(rp_execute(held->executable, &b[3], 2, EXECUTE(.profile = &held->profile), &b[5], err));
  RP_TRY(rp_device_buffer_to_dlpack(b[3], &held->tensor, err));
  rp_device_buffer_release(b[0]);
  RP_TRY(rp_device_buffer_from_dlpack(held->client, 0, held->tensor, &b[0], err));
  held->tensor = NULL;
  RP_TRY(rp_device_buffer_to_literal(b[5], &held->value, err));
  return expect(held->value, "(f32[2,2] {{10, 20}, {30, 40}}, f32[2,2] {{1, 2}, {3, 4}})");
}

static rp_status run_with_feeds(holdings *held) {
  rp_literal *token;
  RP_TRY(rp_client_infeed(held->client, 0, given.argument, &test_error));
  RP_TRY(rp_client_run(held->client, given.module, NULL, 0, NULL, &token, &test_error));
  rp_literal_release(token);
  RP_TRY(rp_client_outfeed(held->client, 0, 0, &held->value, &test_error));
  return expect(held->value, "s32[3] {2, 4, 6}");
}

static rp_status run_a_model(holdings *held) {
  RP_TRY(rp_model_load(held->client, given.bundle, NULL, &held->model, &test_error));
  RP_TRY(rp_model_run(held->model, "add", given.inputs, NULL, &held->bundles[0], &test_error));
  RP_TRY(rp_model_save(held->model, &held->bundles[1], &test_error));
  RP_TRY(rp_value_load(rp_bundle_function(held->bundles[1], 1)->bindings[0].value, &held->value,
                       &test_error));
  return expect(held->value, "f32[3] {2, 21, 301}");
}

static void fail_each(tour_fn *tour) { fail_each_allocation(take_tour, &tour); }

static void prepare_module(void) {
  given.module = module("HloModule pair, input_output_alias={ {0}: (0, {}, may-alias) }\n"
                        "ENTRY pair {\n"
                        "  x = f32[2,2] parameter(0)\n"
                        "  y = f32[2,2] parameter(1)\n"
                        "  sum = f32[2,2] add(x, y)\n"
                        "  ROOT both = (f32[2,2], f32[2,2]) tuple(sum, y)\n"
                        "}");
  given.argument = literal("f32[2,2]{0,1} {{8, 16}, {24, 32}}");
}

static void compiling_transfers_and_runs(void **state) {
  (void)state;
  prepare_module();
  given.compile = COMPILE(.profile_steps = true);
  fail_each(run_a_module);
}

static void runs_on_several_streams(void **state) {
  (void)state;
  prepare_module();
  given.compile = COMPILE(.streams = 4, .random_streams = true, .seed = 3);
  fail_each(run_a_module);
}

static void infeed_and_outfeed(void **state) {
  (void)state;
  given.module = module(echo_module);
  given.argument = literal("s32[3] {1, 2, 3}");
  fail_each(run_with_feeds);
}

static void a_model(void **state) {
  (void)state;
  given.bundle = totals_bundle();
  given.inputs = VALUES("x", "f32[3] {1, 2, 3}", "guard", "f32[] 0", "unused", "s32[] 0", "total",
                        "f32[3] {1, 1, 1}");
  fail_each(run_a_model);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(compiling_transfers_and_runs),
      cmocka_unit_test(runs_on_several_streams),
      cmocka_unit_test(infeed_and_outfeed),
      cmocka_unit_test(a_model),
  };
  return run_suite(tests, RP_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
