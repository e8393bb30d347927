/* gather and scatter. Both pair a window of the operand with one of a *dense* array, which is the
 * result of a gather or the updates of a scatter, at each position of the indices. */
#ifndef RP_RUNTIME_KERNELS_INDEXING_H
#define RP_RUNTIME_KERNELS_INDEXING_H

#include "runtime/kernels/combine.h"

/* The parts are lists of rp_axis, whose offsets count elements. */
typedef struct {
  rp_combine_params combine;
  rp_part positions; /* from: the indices. to: the dense array */
  rp_part batches;   /* the same positions. from: the operand, along batching dimensions */
  rp_part starts;    /* of an index: its largest value. from: the operand. to: its own offset */
  rp_part window;    /* but for its packed runs. from: the operand. to: the dense array */
  int64_t index_element, operand_count;
  int64_t position_count, run_count, run; /* a window is `run_count` runs of `run` elements */
  int64_t positions_at_once;              /* at most RP_LANES */
  int64_t zeroed_count;                   /* of the result, if a gather's operand is empty */
} rp_indexing_params;

rp_kernel_fn rp_gather_kernel, rp_scatter_kernel;

#endif
