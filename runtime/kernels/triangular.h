/* Cholesky factors and triangular solves, on batches. Both work in f64 or c128, whatever the type
 * of their arrays, and read only the triangle of `a` that they are told to. */
#ifndef RP_RUNTIME_KERNELS_TRIANGULAR_H
#define RP_RUNTIME_KERNELS_TRIANGULAR_H

#include "runtime/kernels/convert.h"

#define RP_SOLVE_SIDES 64 /* right-hand sides in one task */

/* A matrix that is not positive definite gives NaN throughout. */
typedef struct {
  rp_round_trip type;
  int32_t lower;
  int32_t parts; /* real numbers in an element: 1 or 2 */
  int64_t batch, order;
  int64_t worker_scratch; /* a matrix of doubles */
} rp_cholesky_params;
rp_kernel_fn rp_cholesky_kernel;

/* Solves t x = b, where t[i][k] is a[i * a_row + k * a_column], and element i of side j is at
 * i * b_row + j * b_side in both b and x. */
typedef struct {
  rp_round_trip type;
  int64_t parts;
  int64_t batch, order, sides;
  int64_t a_row, a_column, b_row, b_side;
  int32_t lower; /* of t */
  int32_t conjugate, unit_diagonal;
  int32_t widens;                         /* `a` is converted, into the shared scratch */
  int64_t shared_scratch, worker_scratch; /* a worker has a task's sides, as doubles */
} rp_solve_params;
rp_kernel_fn rp_triangular_solve_kernel;

#endif
