#include <string.h>

#include "runtime/kernels/sort.h"

typedef struct {
  uint64_t key;
  int64_t index;
} candidate;

static inline int ranks_below(candidate a, candidate b) {
  return (a.key < b.key) | ((a.key == b.key) & (a.index > b.index));
}

/* Puts `item` at or under place `at` of a heap whose top is its lowest. */
static void sift_down(candidate *heap, int64_t count, int64_t at, candidate item) {
  for (int64_t child; (child = 2 * at + 1) < count; at = child) {
    if (child + 1 < count) child += ranks_below(heap[child + 1], heap[child]);
    if (!ranks_below(heap[child], item)) break;
    heap[at] = heap[child];
  }
  heap[at] = item;
}

/* Leaves the best k of a row in `heap`. */
static void keep_best(const rp_topk_params *p, const char *row, int64_t size, candidate *heap) {
  const uint64_t flip = p->largest ? 0 : UINT64_MAX;
  uint64_t keys[RP_LANES];
  for (int64_t at = 0; at < p->length; at += RP_LANES) {
    const int64_t count = rp_least(RP_LANES, p->length - at);
    int64_t i = 0;
    rp_order_elements((rp_element)p->element, 1, count, row + at * size, keys);
    /* A heap that is filled from its end is in order once it is full. */
    for (; i < count && at + i < p->k; i++)
      sift_down(heap, p->k, p->k - 1 - (at + i), (candidate){keys[i] ^ flip, at + i});
    for (; i < count; i++)
      if ((keys[i] ^ flip) > heap[0].key)
        sift_down(heap, p->k, 0, (candidate){keys[i] ^ flip, at + i});
  }
}

static int64_t topk_rows_per_task(const rp_topk_params *p) {
  return rp_pieces(RP_GRAIN / 4, p->length);
}

static void topk_task(const void *context, int64_t task, int worker) {
  const rp_call *call = context;
  const rp_topk_params *p = call->params;
  const int64_t size = rp_element_size((rp_element)p->element), share = topk_rows_per_task(p);
  candidate *heap = (candidate *)(call->scratch + (uint64_t)worker * p->worker_scratch);
  for (int64_t r = task * share; r < rp_least((task + 1) * share, p->rows); r++) {
    const char *row = (const char *)call->buffers[0] + r * p->length * size;
    keep_best(p, row, size, heap);
    for (int64_t last = p->k - 1; last >= 0; last--) {
      memcpy((char *)call->buffers[1] + (r * p->k + last) * size, row + heap[0].index * size,
             (size_t)size);
      ((int32_t *)call->buffers[2])[r * p->k + last] = (int32_t)heap[0].index;
      sift_down(heap, last, 0, heap[last]);
    }
  }
}

int rp_topk_kernel(const rp_call *call) {
  const rp_topk_params *p = call->params;
  rp_run_tasks(call->host, topk_task, call, rp_pieces(p->rows, topk_rows_per_task(p)));
  return 0;
}
