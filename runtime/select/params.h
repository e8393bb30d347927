/* Helps to work out a kernel's constants. */
#ifndef RP_RUNTIME_SELECT_PARAMS_H
#define RP_RUNTIME_SELECT_PARAMS_H

#include "runtime/kernels/copy.h"
#include "runtime/select/select.h"

/* Adds a list after the struct of the constants, which has `struct_size` bytes. */
rp_part rp_params_add(const rp_selector *selector, rp_kernel *kernel, size_t struct_size,
                      const void *items, int64_t count, size_t item_size);
#define RP_ADD_PART(selector, kernel, params, items, count)                                        \
  rp_params_add(selector, kernel, sizeof(params), items, count, sizeof *(items))

/* Puts the struct, which has no padding, before the lists, and names the function. Returns RP_OK.
 */
rp_status rp_params_finish(const rp_selector *selector, rp_kernel *kernel, const void *params,
                           size_t size, rp_kernel_fn *run, const char *name);
#define RP_USE_KERNEL(selector, kernel, params, run)                                               \
  rp_params_finish(selector, kernel, &(params), sizeof(params), run, #run)

/* Scratch comes in multiples of 64 bytes. A size too large for any host stays too large. */
uint64_t rp_scratch_size(int64_t count, int64_t size);

/* The strides of a row-major array, where an element counts as `unit`. All 0 if it is empty. */
void rp_row_major_strides(const rp_shape *shape, int64_t unit, int64_t *strides);
/* The product of the dimensions from `first` up to `end`, of an array that is not empty. */
int64_t rp_dims_product(const rp_shape *shape, int first, int end);

typedef struct {
  rp_axis at[RP_MAX_RANK];
  int count;
} rp_axes;

/* Adds an inner loop, merged with the last if the two make one. A single step is no loop. */
void rp_axes_add(rp_axes *axes, int64_t size, int64_t from, int64_t to);

#endif
