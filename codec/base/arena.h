/* Memory that is freed all at once.
 *
 * Outside rp_arena_guard, a failed allocation returns NULL. Inside it, the failure ends the guarded
 * function at once, so code that holds nothing but arena memory needs no checks. */
#ifndef RP_CODEC_BASE_ARENA_H
#define RP_CODEC_BASE_ARENA_H

#include <setjmp.h>

#include "codec/base/env.h"

typedef struct rp_arena {
  rp_allocator allocator;
  uint64_t held, limit;
  struct rp_arena_block *blocks;
  char *next, *end;
  jmp_buf *escape;
} rp_arena;

/* An empty arena that refuses to grow past env->max_memory. It may be moved while not guarded. */
rp_arena rp_arena_make(const rp_env *env);
void rp_arena_free(rp_arena *arena);

/* Zeroed memory for `count` items, 16-byte aligned. A count of 0 is allowed. */
void *rp_arena_alloc(rp_arena *arena, size_t count, size_t size);
#define RP_NEW(arena, type, count) ((type *)rp_arena_alloc(arena, (size_t)(count), sizeof(type)))
void *rp_arena_copy(rp_arena *arena, const void *items, size_t count, size_t size);
/* Copies `length` bytes and adds a NUL. */
char *rp_arena_string(rp_arena *arena, const void *text, size_t length);
RP_PRINTF(2, 3) char *rp_arena_format(rp_arena *arena, const char *format, ...);

/* Returns body(context), or RP_NO_MEMORY if an allocation from `arena` failed in it. Guards nest.
 */
RP_MUST_USE rp_status rp_arena_guard(rp_arena *arena, rp_status (*body)(void *context),
                                     void *context, const rp_env *env);

/* A list that grows in an arena; zeroed, it is empty. RP_PUSH is for guarded code only. */
#define RP_LIST(type)                                                                              \
  struct {                                                                                         \
    type *at;                                                                                      \
    int count, capacity;                                                                           \
  }
#define RP_PUSH(arena, list, ...)                                                                  \
  do {                                                                                             \
    if ((list).count >= (list).capacity)                                                           \
      (list).at =                                                                                  \
          rp_arena_grow(arena, (list).at, (list).count, &(list).capacity, sizeof *(list).at);      \
    (list).at[(list).count] = (__VA_ARGS__);                                                       \
    (list).count++;                                                                                \
  } while (0)
/* Copies `count` items to a larger place. */
void *rp_arena_grow(rp_arena *arena, const void *items, int count, int *capacity, size_t size);

#endif
