/* Folds elements of some arrays into those of as many others, with a region: the step that
 * reductions, windows and scatters are made of. Offsets count elements. */
#ifndef RP_RUNTIME_KERNELS_COMBINE_H
#define RP_RUNTIME_KERNELS_COMBINE_H

#include "runtime/kernels/element.h"
#include "runtime/kernels/fold.h"

/* The first member of the constants of each kernel that combines. */
typedef struct {
  int64_t fold;   /* rp_fold. Only scatter takes RP_FOLD_ASSIGN */
  int64_t region; /* which of the call's */
  rp_part sizes;  /* uint8_t: of an element of each array */
  uint64_t scratch, worker_scratch;
} rp_combine_params;

/* The worker's scratch that each array takes: two sets of lanes, and pointers to them. */
#define RP_COMBINE_SCRATCH (2 * RP_LANES * RP_MAX_ELEMENT_SIZE + 64)

typedef struct {
  void *const *in, *const *out;
  int swapped; /* out = f(in, out), and not f(out, in) */
  int64_t arrays;
  const uint8_t *sizes;
  const rp_fold_loops *loops; /* NULL unless the region has typed loops */
  int assigns;
  const rp_region *region;
  int worker;
  char *lanes;
  int64_t queued, from[RP_LANES], to[RP_LANES];
} rp_combiner;

/* Uses the start of the worker's scratch. */
void rp_combiner_start(rp_combiner *c, const rp_call *call, int worker, void *const *in,
                       void *const *out);

/* Combines `width` elements at each step of `blocks`, from the offsets in `start`. The work may be
 * put off until a flush, so until then no element may be written twice, or read once written. */
void rp_combine_blocks(rp_combiner *c, rp_axis start, rp_axis blocks, int64_t width);
void rp_combine_flush(rp_combiner *c);

/* Combines at most RP_LANES pairs now. No target repeats. If `to` is NULL, they run from `first`.
 */
void rp_combine_listed(rp_combiner *c, int64_t count, const int64_t *from, const int64_t *to,
                       int64_t first);
/* Combines `run` elements for each of at most RP_LANES pairs, as if one pair after another. Two
 * runs of the targets are the same or apart. */
void rp_combine_in_order(rp_combiner *c, int64_t run, int64_t count, const int64_t *from,
                         const int64_t *to);

/* Sets `count` targets from `first` on to the one element that each of `values` holds. */
void rp_combine_reset(const rp_combiner *c, void *const *values, int64_t first, int64_t count);

/* The address of an element of array k. */
static inline char *rp_element_at(const rp_combiner *c, void *const *arrays, int64_t k,
                                  int64_t at) {
  return (char *)arrays[k] + at * c->sizes[k];
}

#endif
