/* Values for the tests of codecs: written out, or drawn from a seed. */
#ifndef RP_TESTS_SUPPORT_VALUES_H
#define RP_TESTS_SUPPORT_VALUES_H

#include "codec/proto/text_format.h"
#include "codec/value/literal.h"
#include "tests/support/test.h"

#define TYPE_OF_ROW(id, value, name, kind, bits) RP_TYPE_##id,
static const rp_type element_types[] = {RP_ELEMENT_TYPES(TYPE_OF_ROW)};

/* The bytes of a string literal, which may hold NULs. */
#define BYTES(text) ((rp_bytes){text, sizeof(text) - 1})
#define ARRAY_SHAPE(id, ...)                                                                       \
  ((rp_shape){.type = RP_TYPE_##id,                                                                \
              .count = RP_COUNT(((int64_t[]){__VA_ARGS__})),                                       \
              .dims = (int64_t[]){__VA_ARGS__}})

static inline rp_bytes buffer_bytes(const rp_buffer *buffer) {
  return (rp_bytes){buffer->data, buffer->size};
}
void assert_same_bytes(rp_bytes got, rp_bytes want);

/* The canonical bytes of a message in protobuf text. */
rp_buffer wire_of(const ProtobufCMessageDescriptor *type, const char *text);
/* A literal in XLA's text. */
rp_literal *literal_of(const char *text);
/* Checks a literal against XLA's text, layouts included, and releases it. */
void assert_literal_is(rp_literal *got, const char *text);
/* A tuple of a tuple, and so on `depth` times, of an s32. */
rp_literal *nested_tuple(int depth);

/* A text that a reader of literals must refuse, and how. */
typedef struct {
  const char *text;
  rp_status status;
  const char *words;
} refusal;
void assert_refusals(rp_status (*read)(const char *text, rp_literal **out), const refusal *rows,
                     size_t count);

uint64_t next_random(uint64_t *seed);
/* An array of any bits, of rank up to 4, in any layout. If `dynamic`, it may have sizes. */
rp_literal *random_array(rp_type type, bool dynamic, uint64_t *seed);

/* An environment whose warnings gather, a line each, in `warnings`, which this empties. */
extern char warnings[4096];
rp_env warning_env(void);
#define assert_warned(words) assert_non_null(strstr(warnings, words))

#endif
