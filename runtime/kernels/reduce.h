/* reduce, map, and the reduce-windows that are running totals. */
#ifndef RP_RUNTIME_KERNELS_REDUCE_H
#define RP_RUNTIME_KERNELS_REDUCE_H

#include "runtime/kernels/combine.h"

/* So many neighbours are folded one by one, and then their totals in turn. It keeps sums accurate
 * and gives a region lanes to fill, and asks only that the region be associative. */
#define RP_GROUP 32

/* Takes [outer, length, inner] to [outer, length / group rounded up, inner]. */
typedef struct {
  int64_t outer, length, inner, group;
} rp_reduce_pass;

/* The last pass starts from the init values and writes the results. The others write in turn to two
 * areas of the shared scratch, which follow two pointers for each array. */
typedef struct {
  rp_combine_params combine;
  rp_part passes;
  int64_t capacities[2]; /* of the areas, in elements of each array; multiples of 16 */
} rp_reduce_params;

rp_kernel_fn rp_reduce_kernel;

/* Running totals along the middle of [outer, length, inner]. */
typedef struct {
  rp_combine_params combine;
  int64_t outer, length, inner, reversed;
} rp_cumulate_params;

rp_kernel_fn rp_cumulate_kernel;

/* A worker's scratch holds a pointer for each buffer. */
typedef struct {
  int64_t count;
  rp_part sizes; /* uint8_t: of an element of each operand, and of the result */
  uint64_t worker_scratch;
} rp_map_params;

rp_kernel_fn rp_map_kernel;

#endif
