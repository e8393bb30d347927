#include "runtime/client/cache.h"

#include "tests/support/test.h"

static counter source;
static rp_cache cache;

static int set_up(void **state) {
  (void)state;
  source = (counter){0};
  rp_cache_init(&cache, counting_allocator(&source));
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  rp_cache_destroy(&cache);
  return source.live_blocks || source.live_bytes;
}

static void blocks_fit_and_come_back(void **state) {
  (void)state;
  for (size_t size = 0; size < 1 << 22; size += size / 16 + 1) {
    rp_cache_trim(&cache);
    char *block = rp_cache_take(&cache, size);
    assert_true(block && (uintptr_t)block % RP_ALIGNMENT == 0);
    assert_in_range(source.live_bytes, size, size + size / 8 + RP_ALIGNMENT);
    rp_cache_give(&cache, block, size);
    long calls = source.calls;
    assert_ptr_equal(rp_cache_take(&cache, size), block);
    assert_int_equal(source.calls, calls);
    rp_cache_give(&cache, block, size);
  }
  assert_null(rp_cache_take(&cache, SIZE_MAX));
}

static void what_is_kept_stays_in_proportion_to_the_peak(void **state) {
  (void)state;
  enum { LARGEST = 40 << 20 };
  for (size_t size = 1 << 20; size <= LARGEST; size += 1 << 20) {
    rp_cache_give(&cache, rp_cache_take(&cache, size), size);
    assert_true(source.live_bytes <= 2 * LARGEST + (16 << 20));
  }
}

static void kept_blocks_are_given_up_before_failing(void **state) {
  (void)state;
  rp_cache_give(&cache, rp_cache_take(&cache, 4096), 4096);
  source.fail_at = source.calls + 1;
  void *block = rp_cache_take(&cache, 1024);
  assert_non_null(block);
  assert_int_equal(source.live_bytes, 1024);
  rp_cache_close(&cache);
  rp_cache_give(&cache, block, 1024);
  assert_int_equal(source.live_bytes, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(blocks_fit_and_come_back, set_up, tear_down),
      cmocka_unit_test_setup_teardown(what_is_kept_stays_in_proportion_to_the_peak, set_up,
                                      tear_down),
      cmocka_unit_test_setup_teardown(kept_blocks_are_given_up_before_failing, set_up, tear_down),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
