/* reduce-window and select-and-scatter. Padding, and the holes of a dilated base, are skipped. */
#ifndef RP_RUNTIME_KERNELS_WINDOW_H
#define RP_RUNTIME_KERNELS_WINDOW_H

#include "runtime/kernels/combine.h"

/* Tap t of window w is at start + w * stride + t * dilation in the dilated operand. Taps that lie
 * outside it for every window are left out. */
typedef struct {
  int64_t windows, taps, start, stride, dilation;
  int64_t extent, spacing; /* of the dilated operand, and of the elements in it */
  int64_t step;            /* from one of those to the next, in the operand */
} rp_window_axis;

/* A *cell* is the `inner` neighbouring windows that differ only along trailing axes with one tap.
 */
typedef struct {
  rp_combine_params combine;
  rp_part axes; /* at least one */
  int64_t cells, inner;
  int64_t cells_per_batch, batches_per_task;
  /* For select-and-scatter, whose shared scratch holds an int64_t for each window. */
  int64_t operand_count, operand_size;
  int64_t selects_f32_maximum; /* the first region is `a >= b` */
} rp_window_params;

rp_kernel_fn rp_reduce_window_kernel, rp_select_and_scatter_kernel;

#endif
