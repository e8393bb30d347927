#include "tests/support/direct.h"

#include <stdlib.h>

#include "tests/support/test.h"

static void backwards(const rp_host *host, rp_task_fn *task, const void *context, int64_t count) {
  for (int64_t i = count - 1; i >= 0; i--) task(context, i, (int)(i % host->workers));
}

static int never_stop(const rp_host *host) { return (void)host, 0; }

void run_directly(const rp_kernel *kernel, void *const *buffers, int workers) {
  assert_int_equal(kernel->scratch % 64 + kernel->worker_scratch % 64, 0);
  size_t size = kernel->scratch + (size_t)workers * kernel->worker_scratch;
  char *scratch = aligned_alloc(64, RP_MAX(size, 64));
  assert_non_null(scratch);
  memset(scratch, 0xff, size);
  rp_host host = {backwards, never_stop, workers};
  assert_int_equal(kernel->run(&(rp_call){kernel->params, buffers, scratch, NULL, &host}), 0);
  free(scratch);
}

int64_t draw_below(uint64_t *state, int64_t bound) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (int64_t)(*state >> 33) % bound;
}
