#include "codec/base/env.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *rp_version(void) { return RP_VERSION; }

void rp_advise_huge_pages(void *block, size_t size) {
  enum { HUGE_PAGE = 2 << 20 };
  size_t skipped = -(uintptr_t)block % HUGE_PAGE;
  if (size >= skipped + HUGE_PAGE)
    madvise((char *)block + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

/* A block this large is aligned by hand, after a pointer to what malloc gave. Before 2.38, glibc's
 * posix_memalign cannot reuse a freed block of the same size, so the heap would grow with every
 * run. */
enum { LARGE_BLOCK = 1 << 16 };

static void *heap_allocate(void *context, size_t size, size_t alignment) {
  (void)context;
  if (size < LARGE_BLOCK) {
    void *block;
    if (alignment <= alignof(max_align_t)) return malloc(size);
    return posix_memalign(&block, alignment, size) == 0 ? block : NULL;
  }
  alignment = RP_MAX(alignment, alignof(max_align_t));
  char *start = size <= SIZE_MAX - alignment ? malloc(size + alignment) : NULL;
  if (!start) return NULL;
  char *block = start + alignment - (uintptr_t)start % alignment;
  memcpy(block - sizeof start, &start, sizeof start);
  rp_advise_huge_pages(block, size);
  return block;
}

static void heap_release(void *context, void *block, size_t size) {
  (void)context;
  if (size >= LARGE_BLOCK) memcpy(&block, (char *)block - sizeof block, sizeof block);
  free(block);
}

/* Asked once, since asking is a system call. */
static uint64_t host_memory(void) {
  static _Atomic uint64_t known;
  uint64_t bytes = atomic_load_explicit(&known, memory_order_relaxed);
  if (bytes == 0) {
    long pages = sysconf(_SC_PHYS_PAGES), page_size = sysconf(_SC_PAGESIZE);
    bytes = pages > 0 && page_size > 0 ? (uint64_t)pages * (uint64_t)page_size : SIZE_MAX / 2;
    atomic_store_explicit(&known, bytes, memory_order_relaxed);
  }
  return bytes;
}

rp_status rp_options_copy(void *ours, size_t size, const void *given, rp_error *err) {
  memset(ours, 0, size);
  if (!given) return RP_OK;
  size_t given_size;
  memcpy(&given_size, given, sizeof given_size);
  if (given_size < sizeof given_size)
    return rp_error_set(err, RP_INVALID, "options: struct_size is not set");
  for (size_t i = size; i < given_size; i++)
    if (((const unsigned char *)given)[i])
      return rp_error_set(err, RP_UNSUPPORTED,
                          "options: a field at byte %zu is newer than reprise %s", i, RP_VERSION);
  memcpy(ours, given, RP_MIN(size, given_size));
  return RP_OK;
}

rp_status rp_env_init(rp_env *env, const rp_options *opts, rp_error *err) {
  rp_options ours;
  RP_TRY(rp_options_copy(&ours, sizeof ours, opts, err));
  *env = (rp_env){
      .allocator =
          ours.allocator ? *ours.allocator : (rp_allocator){heap_allocate, heap_release, NULL},
      .max_memory = ours.max_memory ? ours.max_memory : host_memory(),
      .warn = ours.warn,
      .warn_context = ours.warn_context,
      .error = err,
  };
  if (!env->allocator.allocate || !env->allocator.release)
    return rp_fail(env, RP_INVALID, "options: the allocator lacks a function");
  return RP_OK;
}

rp_options rp_env_options(const rp_env *env) {
  return (rp_options){sizeof(rp_options), &env->allocator, env->max_memory, env->warn,
                      env->warn_context};
}

rp_status rp_error_set(rp_error *err, rp_status status, const char *format, ...) {
  if (!err) return status;
  va_list rest;
  va_start(rest, format);
  vsnprintf(err->message, sizeof err->message, format, rest);
  va_end(rest);
  err->status = status;
  return status;
}

rp_status rp_error_prefix(rp_error *err, rp_status status, const char *format, ...) {
  if (!err || status == RP_OK) return status;
  char prefix[512];
  va_list rest;
  va_start(rest, format);
  vsnprintf(prefix, sizeof prefix - 2, format, rest);
  va_end(rest);
  size_t added = strlen(prefix);
  prefix[added++] = ':';
  prefix[added++] = ' ';

  /* When the whole does not fit, the middle goes: the outermost place and the cause matter most. */
  size_t room = sizeof err->message - 1 - added;
  size_t length = strnlen(err->message, sizeof err->message - 1), kept = RP_MIN(length, room);
  memmove(err->message + added, err->message + length - kept, kept);
  if (kept < length) memset(err->message + added, '.', 3);
  memcpy(err->message, prefix, added);
  err->message[added + kept] = '\0';
  err->status = status;
  return status;
}

rp_status rp_fail_memory(const rp_env *env) { return rp_fail(env, RP_NO_MEMORY, "out of memory"); }

void rp_warn(const rp_env *env, const char *format, ...) {
  if (!env->warn) return;
  char message[1024];
  va_list rest;
  va_start(rest, format);
  vsnprintf(message, sizeof message, format, rest);
  va_end(rest);
  env->warn(env->warn_context, message);
}

rp_status rp_check_memory(uint64_t bytes, const char *what, const rp_env *env) {
  if (bytes <= env->max_memory) return RP_OK;
  return rp_fail(env, RP_NO_MEMORY,
                 "%s needs %" PRIu64 " bytes, past the memory limit of %" PRIu64 " bytes", what,
                 bytes, env->max_memory);
}

void *rp_alloc(const rp_allocator *allocator, size_t size) {
  size_t alignment = size >= RP_ALIGNMENT ? RP_ALIGNMENT : alignof(max_align_t);
  return allocator->allocate(allocator->context, RP_MAX(size, 1), alignment);
}

void rp_free(const rp_allocator *allocator, void *block, size_t size) {
  if (block) allocator->release(allocator->context, block, RP_MAX(size, 1));
}
