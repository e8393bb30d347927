/* What the fuzz targets of values share. */
#ifndef RP_FUZZ_VALUES_H
#define RP_FUZZ_VALUES_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec/array/array.h"

static rp_error fuzz_error;

#define REQUIRE(condition)                                                                         \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      fprintf(stderr, "%s:%d: %s: %s\n", __FILE__, __LINE__, #condition, fuzz_error.message);      \
      abort();                                                                                     \
    }                                                                                              \
  } while (0)

/* Input may claim little memory. What is made from accepted input has the default limit. */
static const rp_options fuzz_limits = {.struct_size = sizeof fuzz_limits, .max_memory = 1 << 19};

static inline rp_env fuzz_env(const rp_options *opts) {
  rp_env env;
  REQUIRE(rp_env_init(&env, opts, &fuzz_error) == RP_OK);
  return env;
}

static inline rp_bytes held(const rp_buffer *buffer) {
  return (rp_bytes){buffer->data, buffer->size};
}

/* Frees both. */
static inline void require_same(rp_buffer *a, rp_buffer *b) {
  REQUIRE(a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0));
  rp_buffer_free(a);
  rp_buffer_free(b);
}

/* Requires that a value of TYPE, once decoded, encodes to bytes that decode to an equal one, and
 * that this encodes to the same bytes. A short input can stand for a value too large to encode. */
#define FUZZ_CODEC(type, destroy)                                                                  \
  int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {                                   \
    type *value, *again;                                                                           \
    if (type##_decode((rp_bytes){data, size}, &fuzz_limits, &value, &fuzz_error) != RP_OK)         \
      return 0;                                                                                    \
    rp_env env = fuzz_env(NULL);                                                                   \
    rp_buffer first = rp_buffer_make(&env), second = rp_buffer_make(&env);                         \
    rp_status status = type##_encode(value, (rp_sink){add_if_small, &first}, NULL, &fuzz_error);   \
    REQUIRE(status == RP_OK || status == RP_ENVIRONMENT || status == RP_LIMIT);                    \
    if (status == RP_OK) {                                                                         \
      REQUIRE(type##_decode(held(&first), NULL, &again, &fuzz_error) == RP_OK);                    \
      REQUIRE(type##_equal(value, again));                                                         \
      REQUIRE(type##_encode(again, rp_buffer_as_sink(&second), NULL, &fuzz_error) == RP_OK);       \
      require_same(&first, &second);                                                               \
      destroy(again);                                                                              \
    }                                                                                              \
    rp_buffer_free(&first);                                                                        \
    destroy(value);                                                                                \
    return 0;                                                                                      \
  }

static inline bool add_if_small(void *context, const void *data, size_t size) {
  rp_buffer *buffer = context;
  rp_buffer_add(buffer, data, size);
  return buffer->size <= 1 << 20;
}

/* The arrays of an npz or safetensors file. */
typedef struct {
  rp_named_array at[256];
  size_t count;
} fuzz_arrays;

static inline rp_status fuzz_take(void *context, const char *name, rp_literal *array) {
  fuzz_arrays *arrays = context;
  if (arrays->count == RP_COUNT(arrays->at)) return RP_CANCELLED;
  arrays->at[arrays->count++] = (rp_named_array){strdup(name), rp_literal_retain(array)};
  return RP_OK;
}

static inline void fuzz_drop(fuzz_arrays *arrays) {
  for (size_t i = 0; i < arrays->count; i++) {
    free((char *)arrays->at[i].name);
    rp_literal_release((rp_literal *)arrays->at[i].array);
  }
}

/* Requires that the arrays of a file that `read` accepts come back through `write`. */
static inline void
fuzz_archive(rp_bytes bytes,
             rp_status (*read)(rp_bytes, const rp_literal *, rp_array_taker, const rp_env *),
             rp_status (*write)(const rp_named_array *, size_t, rp_buffer *, const rp_env *)) {
  rp_env limited = fuzz_env(&fuzz_limits), env = fuzz_env(NULL);
  fuzz_arrays first = {0}, second = {0};
  rp_buffer file = rp_buffer_make(&env);
  rp_status status = read(bytes, NULL, (rp_array_taker){fuzz_take, &first}, &limited);
  if (status == RP_OK) {
    status = write(first.at, first.count, &file, &env);
    REQUIRE(status == RP_OK || strstr(fuzz_error.message, "needs names in UTF-8"));
  }
  if (status == RP_OK) {
    REQUIRE(read(held(&file), NULL, (rp_array_taker){fuzz_take, &second}, &env) == RP_OK);
    REQUIRE(first.count == second.count);
    for (size_t i = 0; i < first.count; i++)
      REQUIRE(strcmp(first.at[i].name, second.at[i].name) == 0 &&
              rp_literal_equal(first.at[i].array, second.at[i].array));
  }
  rp_buffer_free(&file);
  fuzz_drop(&first);
  fuzz_drop(&second);
}

#endif
