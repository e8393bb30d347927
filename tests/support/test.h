/* What every test program includes: cmocka, and checks of statuses and allocations. */
#ifndef RP_TESTS_SUPPORT_TEST_H
#define RP_TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "codec/base/env.h"

/* Pass &test_error to the call under test; the assertions below read it. */
extern _Thread_local rp_error test_error;

#define assert_ok(call) check_status(call, RP_OK, "", __FILE__, __LINE__)
/* The call fails with `status`, and its message holds `words`. */
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
void check_status(rp_status got, rp_status want, const char *words, const char *file, int line);

/* The default options, with errors going to test_error. */
rp_env test_env(void);

static inline rp_bytes text_bytes(const char *text) { return (rp_bytes){text, strlen(text)}; }

/* A page of the docs, by its path from the root, holds `text`; if not, the test prints that. */
void assert_page_holds(const char *page, const char *text);

/* An allocator that counts, and refuses allocation number `fail_at` (from 1; 0 refuses none). */
typedef struct {
  atomic_long calls, live_blocks, live_bytes;
  long fail_at;
} counter;
rp_allocator counting_allocator(counter *counts);

/* Runs `action` with each of its allocations failing in turn, and then with none failing. It must
 * return RP_NO_MEMORY or RP_OK, and leave nothing allocated. */
void fail_each_allocation(rp_status (*action)(const rp_options *opts, void *context),
                          void *context);

#endif
