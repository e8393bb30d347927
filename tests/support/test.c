#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

_Thread_local rp_error test_error;

void check_status(rp_status got, rp_status want, const char *words, const char *file, int line) {
  const char *message = got == RP_OK ? "" : test_error.message;
  if (got == want && strstr(message, words)) return;
  print_error("want status %d with \"%s\", got %d: %s\n", want, words, got, message);
  _fail(file, line);
}

rp_env test_env(void) {
  rp_env env;
  assert_ok(rp_env_init(&env, NULL, &test_error));
  return env;
}

void assert_page_holds(const char *page, const char *text) {
  char path[4096], content[32768] = "";
  snprintf(path, sizeof path, "%s/%s", RP_SOURCE_DIR, page);
  FILE *file = fopen(path, "r");
  assert_non_null(file);
  assert_true(fread(content, 1, sizeof content - 1, file) > 0);
  fclose(file);
  if (strstr(content, text)) return;
  printf("%s should hold:\n\n%s", page, text);
  fail();
}

static void *allocate(void *context, size_t size, size_t alignment) {
  counter *counts = context;
  void *block;
  if (++counts->calls == counts->fail_at) return NULL;
  if (posix_memalign(&block, RP_MAX(alignment, sizeof(void *)), size) != 0) return NULL;
  counts->live_blocks++;
  counts->live_bytes += (long)size;
  return block;
}

static void release(void *context, void *block, size_t size) {
  counter *counts = context;
  counts->live_blocks--;
  counts->live_bytes -= (long)size;
  free(block);
}

rp_allocator counting_allocator(counter *counts) {
  return (rp_allocator){allocate, release, counts};
}

void fail_each_allocation(rp_status (*action)(const rp_options *opts, void *context),
                          void *context) {
  for (long fail_at = 1;; fail_at++) {
    counter counts = {.fail_at = fail_at};
    rp_allocator allocator = counting_allocator(&counts);
    rp_status status =
        action(&(rp_options){.struct_size = sizeof(rp_options), .allocator = &allocator}, context);
    bool refused = counts.calls >= fail_at;
    if (!refused || status != RP_NO_MEMORY) assert_ok(status);
    assert_int_equal(counts.live_blocks, 0);
    assert_int_equal(counts.live_bytes, 0);
    if (!refused) {
      assert_true(fail_at > 1);
      return;
    }
  }
}
