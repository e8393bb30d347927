/* The environment of one call into the library: its options, and where its error goes.
 * Internal functions take it as their last parameter. */
#ifndef RP_CODEC_BASE_ENV_H
#define RP_CODEC_BASE_ENV_H

#include <reprise/base.h>

#define RP_PRINTF(text, rest) __attribute__((format(printf, text, rest)))
#define RP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define RP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define RP_ALIGNMENT 64 /* of every array that the library allocates */

/* Returns a failure to the caller. For functions that hold nothing to clean up. */
#define RP_TRY(call)                                                                               \
  do {                                                                                             \
    rp_status rp_try_status = (call);                                                              \
    if (rp_try_status != RP_OK) return rp_try_status;                                              \
  } while (0)

typedef struct {
  rp_allocator allocator;
  uint64_t max_memory;
  void (*warn)(void *context, const char *message);
  void *warn_context;
  rp_error *error; /* may be NULL */
} rp_env;

/* Fills in the defaults. Both `opts` and `err` may be NULL. */
RP_MUST_USE rp_status rp_env_init(rp_env *env, const rp_options *opts, rp_error *err);
/* The options that pass `env` on to a public function, beside env->error. They point into it. */
rp_options rp_env_options(const rp_env *env);
/* Copies a caller's option struct, which starts with its struct_size, over `size` zeroed bytes.
 * Refuses bytes past `size` that are not zero. `given` may be NULL. */
RP_MUST_USE rp_status rp_options_copy(void *ours, size_t size, const void *given, rp_error *err);

/* Sets the error and returns `status`. */
RP_PRINTF(3, 4) rp_status rp_error_set(rp_error *err, rp_status status, const char *format, ...);
/* Puts "context: " before the message of a failure, and returns `status`. Passes RP_OK through. */
RP_PRINTF(3, 4) rp_status rp_error_prefix(rp_error *err, rp_status status, const char *format, ...);
#define rp_fail(env, ...) rp_error_set((env)->error, __VA_ARGS__)
#define rp_context(env, ...) rp_error_prefix((env)->error, __VA_ARGS__)
rp_status rp_fail_memory(const rp_env *env);
RP_PRINTF(2, 3) void rp_warn(const rp_env *env, const char *format, ...);

/* Refuses, by name, a size past max_memory. Call it on any size that input merely claims. */
RP_MUST_USE rp_status rp_check_memory(uint64_t bytes, const char *what, const rp_env *env);

/* Uninitialized memory, aligned to RP_ALIGNMENT if it is at least that large, or NULL.
 * A size of 0 is allowed. rp_free takes the same size, and accepts NULL. */
void *rp_alloc(const rp_allocator *allocator, size_t size);
void rp_free(const rp_allocator *allocator, void *block, size_t size);
/* Asks for huge pages under a large block: with small ones, the first touch of fresh memory takes
 * several times as long as filling it. The default allocator does this itself. */
void rp_advise_huge_pages(void *block, size_t size);

#endif
