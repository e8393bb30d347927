/* Custom calls that solve one problem for each index of their leading dimensions.
 *
 * As in jaxlib, a matrix is read column by column, whatever layout the module asked for. */
#ifndef RP_RUNTIME_CUSTOM_BATCHED_H
#define RP_RUNTIME_CUSTOM_BATCHED_H

#include "runtime/blas/library.h"
#include "runtime/custom/setup.h"

#define RP_PROBLEM_ARRAYS 9

typedef struct rp_problem rp_problem;

/* What the problems of a batch share. */
typedef struct {
  /* Set before rp_bind, by the target. */
  char option[4];    /* its attributes, as LAPACK's letters */
  int low, high;     /* gehrd's */
  bool is_row_major; /* the two dimensions of each matrix are listed in the other order */

  /* Set by rp_bind. */
  rp_type type;
  bool is_complex;
  size_t size, real_size; /* of an element, and of its real part */
  int m, n, k, p, r, u, v;
  int64_t batch;
  int array_count, operand_count;
  uint64_t bytes[RP_PROBLEM_ARRAYS];  /* in one problem; 0 if the problems share the array */
  uint64_t zeroed[RP_PROBLEM_ARRAYS]; /* in all of a result that starts as zeros */
  int8_t copy_of[RP_PROBLEM_ARRAYS];  /* the operand that a result starts as, or -1 */

  /* Set before rp_solve_with: the bytes of `spare`, and the elements of the other workspaces. */
  int64_t spare_bytes, real_work, integer_work;
  bool asks_for_work; /* the routine takes a `work`, and says how much when given a size of -1 */

  int work_size;
  rp_fortran_fn routine;
  void (*solve)(rp_problem *problem);
  uint64_t worker_scratch;
} rp_batch;

/* One problem. No pointer is NULL, but for `real_work` beside a real type. */
struct rp_problem {
  const rp_batch *batch;
  void *at[RP_PROBLEM_ARRAYS]; /* the operands, which are read-only, and then the results */
  void *spare, *work, *real_work;
  int *integer_work;
  int work_size; /* -1: the routine is only being asked, and no array may be touched */
  int info;      /* for the routine to set if no result takes it */
};

/* Checks the call's arrays against a signature such as "Tmn > 0 Ik I", and binds its dimensions.
 * Returns whether all is well so far.
 *
 * Each word is an array, the results after the ">". Its first letter is its type: T, which the
 * first operand sets; R and C, the real and the complex type of that precision; or I, s32. Then
 * come its dimensions, after those of the batch: k is min(m, n), p is n - 1, and m, n, r, u and v
 * are set where they first appear. "!" is a scalar of type T that the batch shares, and "?" a
 * result that is not used. A digit is a result that starts as a copy of that operand; the others
 * start as zeros. */
bool rp_bind(rp_setup *setup, rp_batch *batch, const char *signature);

/* Sets the kernel. The names are those of the LAPACK routine that `solve` calls, without the type's
 * letter: NULL if it calls none, and for `complex_name`, if it is the same. */
void rp_solve_with(rp_setup *setup, rp_batch *batch, void (*solve)(rp_problem *problem),
                   const char *real_name, const char *complex_name);

/* 'L' or 'U', from the attribute that says which triangle holds the matrix. */
char rp_triangle_attribute(rp_setup *setup);

/* Real number `index` of an array, a complex number being two. */
static inline double rp_real_at(const rp_batch *batch, const void *array, int64_t index) {
  return batch->real_size == 4 ? ((const float *)array)[index] : ((const double *)array)[index];
}
static inline void rp_set_real(const rp_batch *batch, void *array, int64_t index, double value) {
  if (batch->real_size == 4)
    ((float *)array)[index] = (float)value;
  else
    ((double *)array)[index] = value;
}

/* Whether an iteration may start on a matrix of `rows` by n: a number that is not finite can make
 * LAPACK print, or never end. `part` is 'L', 'U', or 'A' for all. If not, sets *info as it would.
 */
bool rp_may_iterate(const rp_problem *problem, const void *matrix, int rows, char part, int *info);

#endif
