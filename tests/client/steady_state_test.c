/* Warm runs ask nothing of the allocator or the kernel. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/client/suite.h"

static atomic_long heap_calls;

#if defined(__GLIBC__) && !defined(SANITIZED)
#define COUNTS_THE_HEAP
#include <stdlib.h>

/* The C library lets a program stand in for these, and keeps its own under other names. */
// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size),
    *__libc_realloc(void *block, size_t size);
RP_API void *malloc(size_t size) {
  heap_calls++;
  return __libc_malloc(size);
}
RP_API void *calloc(size_t count, size_t size) {
  heap_calls++;
  return __libc_calloc(count, size);
}
RP_API void *realloc(void *block, size_t size) {
  heap_calls++;
  return __libc_realloc(block, size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
#endif

static bool call(rp_executable *executable, rp_device_buffer *x, bool wait, int times) {
  for (int i = 0; i < times; i++) {
    rp_device_buffer *result;
    if (rp_execute(executable, &x, 1, EXECUTE(.wait = wait), &result, NULL) != RP_OK ||
        rp_device_buffer_wait(result, NULL) != RP_OK)
      return false;
    rp_device_buffer_release(result);
  }
  return true;
}

/* From here on, any system call but the one that exits kills the process. */
static bool forbid_system_calls(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){RP_COUNT(rules), rules}) ==
             0;
}

static void a_small_call_makes_no_system_call_and_no_allocation(void **state) {
  (void)state;
#ifndef COUNTS_THE_HEAP
  skip(); /* a sanitizer makes calls of its own */
#endif
  enum { FAILED = 1, ALLOCATED = 2, NO_FILTER = 77 };
  rp_executable *twice = compile("ENTRY twice {\n"
                                 "  x = f32[2,3] parameter(0)\n"
                                 "  ROOT sum = f32[2,3] add(x, x)\n"
                                 "}",
                                 NULL);
  rp_device_buffer *x = put("f32[2,3] {{1, 2, 3}, {4, 5, 6}}");
  assert_true(call(twice, x, true, 1));
  assert_true(heap_calls > 0);
  pid_t child = fork();
  if (child == 0) {
    long before = heap_calls + client_memory.calls;
    if (!forbid_system_calls()) _exit(NO_FILTER);
    if (!call(twice, x, true, 10000) || !call(twice, x, false, 10000)) _exit(FAILED);
    _exit(heap_calls + client_memory.calls == before ? 0 : ALLOCATED);
  }
  int status = -1;
  assert_true(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
  if (WEXITSTATUS(status) == NO_FILTER) skip();
  assert_int_equal(WEXITSTATUS(status), 0);
}

static long page_faults(void) {
  struct rusage usage;
  assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
  return usage.ru_minflt;
}

static void a_large_run_reuses_its_memory(void **state) {
  (void)state;
  rp_executable *large = compile("ENTRY large {\n"
                                 "  x = f32[] parameter(0)\n"
                                 "  all = f32[400000] broadcast(x), dimensions={}\n"
                                 "  back = f32[400000] reverse(all), dimensions={0}\n"
                                 "  ROOT sum = f32[400000] add(all, back)\n"
                                 "}",
                                 NULL);
  rp_device_buffer *x = put("f32[] 1");
  assert_true(call(large, x, true, 2));
  long calls = client_memory.calls, faults = page_faults();
  assert_true(call(large, x, true, 10));
  assert_int_equal(client_memory.calls, calls);
  /* One fresh result would be 390 pages. A thread that starts late touches a few. */
#ifndef SANITIZED
  assert_in_range(page_faults() - faults, 0, 100);
#endif
  (void)faults;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_small_call_makes_no_system_call_and_no_allocation),
      cmocka_unit_test(a_large_run_reuses_its_memory),
  };
  /* Under `auto` the steady state begins once the code is compiled, and is then that of `cpu`. */
  return run_suite(tests, RP_COUNT(tests), "interp") | run_suite(tests, RP_COUNT(tests), "cpu");
}
