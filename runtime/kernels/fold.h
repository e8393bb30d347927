/* Typed loops for the regions that are a single common op. */
#ifndef RP_RUNTIME_KERNELS_FOLD_H
#define RP_RUNTIME_KERNELS_FOLD_H

#include "runtime/kernels/copy.h"

/* Rows are: function, domain, its C type, and the domain of a running total. */
#define RP_FOLDS_IN(X, T, type, sum)                                                               \
  X(add, T, type, sum) X(multiply, T, type, T) X(maximum, T, type, T) X(minimum, T, type, T)
#define RP_FOLDS(X)                                                                                \
  RP_FOLDS_IN(X, s32, int32_t, s32)                                                                \
  RP_FOLDS_IN(X, u32, uint32_t, u32)                                                               \
  RP_FOLDS_IN(X, s64, int64_t, s64)                                                                \
  RP_FOLDS_IN(X, f32, float, f64)                                                                  \
  RP_FOLDS_IN(X, f64, double, f64)                                                                 \
  X(and, pred, uint8_t, pred)                                                                      \
  X(or, pred, uint8_t, pred)

/* RP_FOLD_ASSIGN gives the second half of its parameters, of any types. It has no loops here. */
#define RP_FOLD_ENUMERATOR(name, T, type, total) rp_fold_##name##_##T,
typedef enum { RP_FOLDS(RP_FOLD_ENUMERATOR) RP_FOLD_ASSIGN, RP_FOLD_REGION } rp_fold;

/* Offsets and steps count elements. */
typedef struct {
  /* Folds `width` elements of `in` into as many of `out`, at each step of `blocks`. */
  void (*blocks)(rp_axis blocks, int64_t width, const void *in, void *out);
  /* Folds the element at each offset in `from` into that at its fellow in `to`, in order. */
  void (*listed)(int64_t count, const void *in, const int64_t *from, void *out, const int64_t *to);
  /* Reduces a row of `length` elements, at least one, at each step. `init` may be NULL. */
  void (*rows)(rp_axis rows, int64_t length, const void *init, const void *in, void *out);
  /* Writes running totals, from `init` on. `step` is 1 or -1. */
  void (*scan)(int64_t length, int64_t step, const void *init, const void *in, void *out);
} rp_fold_loops;

/* NULL for RP_FOLD_ASSIGN and RP_FOLD_REGION. */
const rp_fold_loops *rp_fold_loops_of(rp_fold fold);

#endif
