/* sort and topk. Every sort is stable. */
#ifndef RP_RUNTIME_KERNELS_SORT_H
#define RP_RUNTIME_KERNELS_SORT_H

#include "runtime/kernels/copy.h"
#include "runtime/kernels/elementwise.h"

/* A comparator often compares one function of each side: a *key*. Such a function is a list of
 * steps, each of which gives a set of lanes, and keys are sorted without calling the comparator. */
typedef enum { RP_KEY_OPERAND, RP_KEY_CONSTANT, RP_KEY_ELEMENTWISE } rp_key_step_kind;

typedef struct {
  int32_t kind;
  int32_t inputs[3]; /* the sort's operand; the constant's size; or earlier steps */
  uint64_t constant[2];
  rp_elementwise_params elementwise;
} rp_key_step;

typedef struct {
  int32_t first_step, last_step; /* the last gives the key */
  int32_t element;
  int16_t total, descending;
} rp_sort_key;

#define RP_SORT_LANE_BYTES (RP_LANES * RP_MAX_ELEMENT_SIZE)

/* Sorts along the middle of [outer, length, inner], `lines_per_batch` lines at a time. A worker's
 * scratch holds two int64_t for each element of a batch, `lane_sets` sets of lanes, and a pointer
 * to each. With one task, worker_scratch is 0, and that is the shared scratch. */
typedef struct {
  int64_t outer, length, inner, lines_per_batch, batches_per_task;
  rp_part sizes; /* uint8_t: of an element of each operand */
  rp_part keys;  /* the most significant first. With none, the comparator is called */
  rp_part steps;
  int64_t lane_sets;
  uint64_t worker_scratch;
} rp_sort_params;

rp_kernel_fn rp_sort_kernel;

/* In total order; of equal elements, the earlier. A worker's scratch holds 16 bytes for each of k.
 */
typedef struct {
  int64_t element, rows, length, k, largest;
  uint64_t worker_scratch;
} rp_topk_params;

rp_kernel_fn rp_topk_kernel;

#endif
