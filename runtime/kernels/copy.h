/* Moving elements of `size` bytes, whatever they hold. Sources and targets do not overlap. */
#ifndef RP_RUNTIME_KERNELS_COPY_H
#define RP_RUNTIME_KERNELS_COPY_H

#include "runtime/kernels/support.h"

/* A loop of `size` steps, each of which moves two offsets on. In a list, the last is innermost. */
typedef struct {
  int64_t size, from, to;
} rp_axis;

/* The offsets after `steps` steps of a nest of loops. */
rp_axis rp_axes_offsets(const rp_axis *axes, int64_t rank, int64_t steps);
/* The same for `count` steps from `first` on. */
void rp_axes_walk(const rp_axis *axes, int64_t rank, int64_t first, int64_t count, int64_t *from,
                  int64_t *to);

/* Repeats one element. */
void rp_fill(int64_t size, int64_t count, const void *value, void *out);
void rp_fill_in_parallel(const rp_host *host, int64_t size, int64_t count, const void *value,
                         void *out);

/* Moves `run` elements from each offset in `from` to its fellow in `to`, in order. Offsets count
 * elements. In place of either list, NULL stands for 0, 1, 2 and so on, and then `run` is 1. */
void rp_move_listed(int64_t size, int64_t run, int64_t count, const void *in, const int64_t *from,
                    void *out, const int64_t *to);

/* Copies along axes whose offsets count bytes, and none of which is empty. The last two are done in
 * tiles, so they should be those along which the source and then the target are closest packed. */
void rp_copy_along(const rp_host *host, int64_t size, const rp_axis *axes, int64_t rank,
                   const void *in, void *out);

#endif
