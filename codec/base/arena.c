#include "codec/base/arena.h"

#include <limits.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { GRAIN = 16, FIRST_BLOCK = 1 << 10, LARGEST_BLOCK = 1 << 20 };

struct rp_arena_block {
  struct rp_arena_block *previous;
  size_t size;
  alignas(GRAIN) char data[];
};

rp_arena rp_arena_make(const rp_env *env) {
  return (rp_arena){.allocator = env->allocator, .limit = env->max_memory};
}

void rp_arena_free(rp_arena *arena) {
  while (arena->blocks) {
    struct rp_arena_block *block = arena->blocks;
    arena->blocks = block->previous;
    rp_free(&arena->allocator, block, block->size);
  }
  arena->next = arena->end = NULL;
  arena->held = 0;
}

static void *refuse(rp_arena *arena) {
  if (arena->escape) longjmp(*arena->escape, 1);
  return NULL;
}

static void *reserve(rp_arena *arena, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) return refuse(arena);
  bytes = (RP_MAX(bytes, 1) + GRAIN - 1) & ~(size_t)(GRAIN - 1);
  if (arena->next && bytes <= (size_t)(arena->end - arena->next)) {
    arena->next += bytes;
    return arena->next - bytes;
  }

  /* A large request gets a block of its own, and leaves the present one in use. */
  size_t usual = RP_MIN(RP_MAX(arena->held, FIRST_BLOCK), LARGEST_BLOCK);
  bool alone = bytes > usual / 2;
  size_t total = sizeof(struct rp_arena_block) + (alone ? bytes : usual);
  if (total > arena->limit || arena->held > arena->limit - total) return refuse(arena);
  struct rp_arena_block *block = rp_alloc(&arena->allocator, total);
  if (!block) return refuse(arena);
  block->previous = arena->blocks;
  block->size = total;
  arena->blocks = block;
  arena->held += total;
  if (!alone) {
    arena->next = block->data + bytes;
    arena->end = block->data + usual;
  }
  return block->data;
}

void *rp_arena_alloc(rp_arena *arena, size_t count, size_t size) {
  void *items = reserve(arena, count, size);
  return items ? memset(items, 0, count * size) : NULL;
}

void *rp_arena_copy(rp_arena *arena, const void *items, size_t count, size_t size) {
  void *copy = reserve(arena, count, size);
  if (copy && count) memcpy(copy, items, count * size);
  return copy;
}

char *rp_arena_string(rp_arena *arena, const void *text, size_t length) {
  char *copy = reserve(arena, length + 1, 1);
  if (!copy) return NULL;
  if (length) memcpy(copy, text, length);
  copy[length] = '\0';
  return copy;
}

char *rp_arena_format(rp_arena *arena, const char *format, ...) {
  char brief[256];
  va_list rest;
  va_start(rest, format);
  int length = vsnprintf(brief, sizeof brief, format, rest);
  va_end(rest);
  if (length < 0) return refuse(arena);
  if ((size_t)length < sizeof brief) return rp_arena_string(arena, brief, (size_t)length);
  char *text = reserve(arena, (size_t)length + 1, 1);
  if (!text) return NULL;
  va_start(rest, format);
  vsnprintf(text, (size_t)length + 1, format, rest);
  va_end(rest);
  return text;
}

void *rp_arena_grow(rp_arena *arena, const void *items, int count, int *capacity, size_t size) {
  if (count > INT_MAX / 2) return refuse(arena);
  int larger = RP_MAX(2 * count, 4);
  void *moved = reserve(arena, (size_t)larger, size);
  if (!moved) return NULL;
  if (count) memcpy(moved, items, (size_t)count * size);
  *capacity = larger;
  return moved;
}

rp_status rp_arena_guard(rp_arena *arena, rp_status (*body)(void *context), void *context,
                         const rp_env *env) {
  jmp_buf here;
  jmp_buf *volatile outer = arena->escape;
  arena->escape = &here;
  if (setjmp(here)) {
    arena->escape = outer;
    return rp_fail(env, RP_NO_MEMORY, "out of memory, or past the memory limit");
  }
  rp_status status = body(context);
  arena->escape = outer;
  return status;
}
