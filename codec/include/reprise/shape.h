/* Element types and shapes. */
#ifndef REPRISE_SHAPE_H
#define REPRISE_SHAPE_H

#include <reprise/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  RP_KIND_NONE = 0, /* tuple, token, or no type */
  RP_KIND_PRED = 1,
  RP_KIND_SIGNED = 2,
  RP_KIND_UNSIGNED = 3,
  RP_KIND_FLOAT = 4,
  RP_KIND_COMPLEX = 5
} rp_type_kind;

/* The types of array elements: id, XLA's PrimitiveType value, name, kind, bits. */
#define RP_ELEMENT_TYPES(X)                                                                        \
  X(PRED, 1, pred, PRED, 8)                                                                        \
  X(S1, 30, s1, SIGNED, 1)                                                                         \
  X(S2, 26, s2, SIGNED, 2)                                                                         \
  X(S4, 21, s4, SIGNED, 4)                                                                         \
  X(S8, 2, s8, SIGNED, 8)                                                                          \
  X(S16, 3, s16, SIGNED, 16)                                                                       \
  X(S32, 4, s32, SIGNED, 32)                                                                       \
  X(S64, 5, s64, SIGNED, 64)                                                                       \
  X(U1, 31, u1, UNSIGNED, 1)                                                                       \
  X(U2, 27, u2, UNSIGNED, 2)                                                                       \
  X(U4, 22, u4, UNSIGNED, 4)                                                                       \
  X(U8, 6, u8, UNSIGNED, 8)                                                                        \
  X(U16, 7, u16, UNSIGNED, 16)                                                                     \
  X(U32, 8, u32, UNSIGNED, 32)                                                                     \
  X(U64, 9, u64, UNSIGNED, 64)                                                                     \
  X(F4E2M1FN, 32, f4e2m1fn, FLOAT, 4)                                                              \
  X(F6E2M3FN, 36, f6e2m3fn, FLOAT, 6)                                                              \
  X(F6E3M2FN, 35, f6e3m2fn, FLOAT, 6)                                                              \
  X(F8E3M4, 29, f8e3m4, FLOAT, 8)                                                                  \
  X(F8E4M3, 28, f8e4m3, FLOAT, 8)                                                                  \
  X(F8E4M3FN, 20, f8e4m3fn, FLOAT, 8)                                                              \
  X(F8E4M3FNUZ, 25, f8e4m3fnuz, FLOAT, 8)                                                          \
  X(F8E4M3B11FNUZ, 23, f8e4m3b11fnuz, FLOAT, 8)                                                    \
  X(F8E5M2, 19, f8e5m2, FLOAT, 8)                                                                  \
  X(F8E5M2FNUZ, 24, f8e5m2fnuz, FLOAT, 8)                                                          \
  X(F8E8M0FNU, 33, f8e8m0fnu, FLOAT, 8)                                                            \
  X(F16, 10, f16, FLOAT, 16)                                                                       \
  X(BF16, 16, bf16, FLOAT, 16)                                                                     \
  X(F32, 11, f32, FLOAT, 32)                                                                       \
  X(F64, 12, f64, FLOAT, 64)                                                                       \
  X(C64, 15, c64, COMPLEX, 64)                                                                     \
  X(C128, 18, c128, COMPLEX, 128)

#define RP_TYPE_ENUMERATOR(id, value, name, kind, bits) RP_TYPE_##id = value,
typedef enum {
  RP_TYPE_INVALID = 0,
  RP_ELEMENT_TYPES(RP_TYPE_ENUMERATOR) RP_TYPE_TUPLE = 13,
  RP_TYPE_TOKEN = 17
} rp_type;
#undef RP_TYPE_ENUMERATOR

/* XLA's name for a type, such as "f32"; "invalid" for a value that is none. */
RP_API const char *rp_type_name(rp_type type);
/* The type of that name, or RP_TYPE_INVALID. */
RP_API rp_type rp_type_from_name(const char *name);
RP_API rp_type_kind rp_type_kind_of(rp_type type);
/* The bits that hold an element's value; 0 unless `type` is an element type. */
RP_API int rp_type_bits(rp_type type);
/* The bytes that an element takes in memory. A pred is one byte, 0 or 1. An element of under eight
 * bits is one byte too, with the value in the low bits and the others zero. */
RP_API size_t rp_type_size(rp_type type);
/* The distance from 1 to the next number of a float or complex type; 0 for any other. */
RP_API double rp_type_epsilon(rp_type type);

/* Element `index` of an array of any element type, as a number. The imaginary part of a real number
 * is 0. An integer past 2^53 is rounded. */
RP_API double rp_element_real(rp_type type, const void *data, int64_t index);
RP_API double rp_element_imag(rp_type type, const void *data, int64_t index);
/* An element of a pred or integer type, exactly; cast the result to uint64_t for a u64. */
RP_API int64_t rp_element_integer(rp_type type, const void *data, int64_t index);
/* Converts as XLA does: a float is rounded to nearest; an integer is rounded toward zero and
 * saturates, and NaN gives 0. Only a complex type takes `imag`. */
RP_API void rp_element_set(rp_type type, void *data, int64_t index, double real, double imag);
/* An integer type takes the low bits of `value`, and any other type its number. */
RP_API void rp_element_set_integer(rp_type type, void *data, int64_t index, int64_t value);

/* Parts of an XLA layout that are carried along and change nothing on the host, such as tiles. */
typedef struct rp_layout_details rp_layout_details;

/* An array, a tuple or a token. A shape owns nothing: write one with an initializer, such as
 *   rp_shape matrix = {.type = RP_TYPE_F32, .count = 2, .dims = (int64_t[]){2, 3}};
 * A function that keeps a shape copies it. One that the library returns lives as long as its owner.
 */
typedef struct rp_shape {
  rp_type type;
  int32_t count;                    /* the rank of an array, or the elements of a tuple */
  const int64_t *dims;              /* of an array; for a dynamic dimension, its bound */
  const int64_t *minor_to_major;    /* of an array: the fastest dimension first. NULL: row-major */
  uint64_t dynamic;                 /* bit d is set if dimension d is dynamic */
  const struct rp_shape *elements;  /* of a tuple */
  const rp_layout_details *details; /* NULL in a shape that you write */
} rp_shape;

/* Checks types, dimensions, layouts and the limits, and that the size in bytes fits 62 bits.
 * The functions below take only shapes that pass. */
RP_API RP_MUST_USE rp_status rp_shape_check(const rp_shape *shape, rp_error *err);
/* The elements of an array, up to its bounds; 0 for a tuple or token. */
RP_API int64_t rp_shape_elements(const rp_shape *shape);
/* The bytes of an array, or of all arrays in a tuple. */
RP_API uint64_t rp_shape_bytes(const rp_shape *shape);
/* Whether structure, types and dimensions agree. Layouts, and which are dynamic, may differ. */
RP_API bool rp_shape_compatible(const rp_shape *a, const rp_shape *b);
/* Whether the order of dimensions in memory, and which are dynamic, agree as well. */
RP_API bool rp_shape_equal(const rp_shape *a, const rp_shape *b);
/* Writes XLA's spelling, such as "f32[2,3]" or "f32[2,3]{1,0}", as snprintf would. */
RP_API size_t rp_shape_format(const rp_shape *shape, bool with_layout, char *text, size_t capacity);

#ifdef __cplusplus
}
#endif
#endif
