/* A literal is a shape and its data in host memory. Literals are counted references: any thread may
 * read, retain or release one. Fill in a new literal before sharing it. */
#ifndef REPRISE_LITERAL_H
#define REPRISE_LITERAL_H

#include <reprise/shape.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rp_literal rp_literal;

/* Makes a literal of any shape, filled with zero bytes. Its arrays are 64-byte aligned. */
RP_API RP_MUST_USE rp_status rp_literal_create(const rp_shape *shape, const rp_options *opts,
                                               rp_literal **out, rp_error *err);
/* Makes an array over the caller's memory, which is aligned for the element type and is never
 * written. `release`, if not NULL, is called once the literal is gone; after a failure it is not.
 */
RP_API RP_MUST_USE rp_status rp_literal_borrow(const rp_shape *shape, const void *data,
                                               void (*release)(void *context), void *context,
                                               const rp_options *opts, rp_literal **out,
                                               rp_error *err);
/* Makes a tuple that retains `elements`. */
RP_API RP_MUST_USE rp_status rp_literal_tuple(rp_literal *const *elements, size_t count,
                                              const rp_options *opts, rp_literal **out,
                                              rp_error *err);
/* Adds a reference and returns it. Both functions accept NULL. */
RP_API rp_literal *rp_literal_retain(const rp_literal *literal);
RP_API void rp_literal_release(rp_literal *literal);

RP_API const rp_shape *rp_literal_shape(const rp_literal *literal);
/* An array's elements, up to its bounds, in the order of its layout; NULL for a tuple or token. */
RP_API const void *rp_literal_data(const rp_literal *literal);
/* The same, for writing; NULL if the memory is borrowed. */
RP_API void *rp_literal_mutable_data(rp_literal *literal);
/* An element of a tuple, borrowed from it; NULL if there is no such element. */
RP_API rp_literal *rp_literal_element(const rp_literal *literal, size_t index);

/* The present size of a dimension: its bound, unless it is dynamic and a size was set. */
RP_API int64_t rp_literal_dimension(const rp_literal *literal, int dimension);
/* Whether an array's dynamic sizes were set. TensorFlow's dumps leave them out. */
RP_API bool rp_literal_has_sizes(const rp_literal *literal);
RP_API RP_MUST_USE rp_status rp_literal_set_dimension(rp_literal *literal, int dimension,
                                                      int64_t size, rp_error *err);

/* Gives the same values in the layouts of `shape`, which is compatible with the literal's own, or
 * row-major if it is NULL. Arrays that already lie so are shared, not copied. */
RP_API RP_MUST_USE rp_status rp_literal_relayout(const rp_literal *literal, const rp_shape *shape,
                                                 const rp_options *opts, rp_literal **out,
                                                 rp_error *err);
/* Whether shapes, layouts, sizes and every bit agree. */
RP_API bool rp_literal_equal(const rp_literal *a, const rp_literal *b);

/* From and to an xla.LiteralProto. `bytes` is borrowed for the call only. */
RP_API RP_MUST_USE rp_status rp_literal_decode(rp_bytes bytes, const rp_options *opts,
                                               rp_literal **out, rp_error *err);
RP_API RP_MUST_USE rp_status rp_literal_encode(const rp_literal *literal, rp_sink sink,
                                               const rp_options *opts, rp_error *err);
/* From and to XLA's text, such as "f32[2] {1, 2}". Printing and parsing keeps every bit. */
RP_API RP_MUST_USE rp_status rp_literal_parse(rp_bytes text, const rp_options *opts,
                                              rp_literal **out, rp_error *err);
RP_API RP_MUST_USE rp_status rp_literal_print(const rp_literal *literal, rp_sink sink,
                                              const rp_options *opts, rp_error *err);

#ifdef __cplusplus
}
#endif
#endif
