#include "runtime/kernels/sort.h"

#include <string.h>

/* Some lines, taken as one list of `count` elements from the `first` of all the lines' elements. */
typedef struct {
  const rp_call *call;
  const rp_sort_params *params;
  int worker;
  int64_t first, count;
  int64_t *items, *spare;
  char *lanes;
} sort_batch;

static char *lane_set(const sort_batch *b, int64_t index) {
  return b->lanes + index * RP_SORT_LANE_BYTES;
}

/* Gives the offsets in the operands of at most RP_LANES elements of the list. */
static void locate_elements(const sort_batch *b, int64_t at, int64_t count, int64_t *offsets) {
  const rp_sort_params *p = b->params;
  const rp_axis axes[] = {
      {p->outer, p->length * p->inner, 0}, {p->inner, 1, 0}, {p->length, p->inner, 0}};
  int64_t unused[RP_LANES];
  if (p->inner > 1)
    rp_axes_walk(axes, 3, b->first + at, count, offsets, unused);
  else
    for (int64_t i = 0; i < count; i++) offsets[i] = b->first + at + i;
}

static void run_key_step(const sort_batch *b, int32_t index, int64_t count,
                         const int64_t *offsets) {
  const rp_sort_params *p = b->params;
  const rp_key_step *step = (const rp_key_step *)rp_part_of(p, p->steps) + index;
  const uint8_t *sizes = rp_part_of(p, p->sizes);
  void *buffers[4];
  switch ((rp_key_step_kind)step->kind) {
  case RP_KEY_OPERAND:
    rp_move_listed(sizes[step->inputs[0]], 1, count, b->call->buffers[step->inputs[0]], offsets,
                   lane_set(b, index), NULL);
    break;
  case RP_KEY_CONSTANT: rp_fill(step->inputs[0], count, step->constant, lane_set(b, index)); break;
  case RP_KEY_ELEMENTWISE:
    for (int k = 0; k < step->elementwise.operands; k++) buffers[k] = lane_set(b, step->inputs[k]);
    buffers[step->elementwise.operands] = lane_set(b, index);
    rp_elementwise_lanes(&step->elementwise, count, 0, buffers);
    break;
  }
}

static void compute_keys(const sort_batch *b, const rp_sort_key *key, uint64_t *out) {
  int64_t offsets[RP_LANES];
  for (int64_t at = 0; at < b->count; at += RP_LANES) {
    const int64_t count = rp_least(RP_LANES, b->count - at);
    locate_elements(b, at, count, offsets);
    for (int32_t step = key->first_step; step <= key->last_step; step++)
      run_key_step(b, step, count, offsets);
    rp_order_elements((rp_element)key->element, key->total, count, lane_set(b, key->last_step),
                      out + at);
  }
}

#define RP_SHORT_LINE 64

/* Counts the items that go before each. No branch depends on the keys. */
static void rank_sort(uint64_t *items, uint64_t *spare, int count) {
  typedef int32_t four_keys __attribute__((vector_size(16)));
  int32_t keys[RP_SHORT_LINE] = {0};
  for (int i = 0; i < count; i++) keys[i] = (int32_t)(items[i] >> 32 ^ 0x80000000);
  memcpy(spare, items, (size_t)count * sizeof *items);
  for (int first = 0; first < count; first += 4) {
    four_keys own, ranks = {0};
    memcpy(&own, keys + first, sizeof own);
    /* A true comparison is -1. An equal key goes before only if it is earlier. */
    for (int j = 0; j < first; j++) ranks -= keys[j] <= own;
    for (int j = first; j < first + 4 && j < count; j++)
      ranks -= (keys[j] < own) | ((keys[j] == own) & (j - first < (four_keys){0, 1, 2, 3}));
    for (int j = first + 4; j < count; j++) ranks -= keys[j] < own;
    for (int i = 0; i < 4 && first + i < count; i++) items[ranks[i]] = spare[first + i];
  }
}

RP_SIZED radix_sort(int bits, uint64_t *items, uint64_t *spare, int64_t count, uint32_t *starts) {
  const int digits = (31 + bits) / bits;
  const uint32_t radix = 1u << bits;
  uint64_t *in = items, *out = spare;
  memset(starts, 0, (size_t)digits * radix * sizeof *starts);
  for (int64_t i = 0; i < count; i++)
    _Pragma("GCC unroll 4") for (int d = 0; d < digits; d++)
        starts[d * radix + (items[i] >> (32 + d * bits)) % radix]++;
  for (int shift = 32; shift < 64; shift += bits, starts += radix) {
    if (starts[(in[0] >> shift) % radix] == count) continue; /* all have the same digit */
    for (uint32_t value = 0, before = 0; value < radix; value++) {
      const uint32_t here = starts[value];
      starts[value] = before;
      before += here;
    }
    for (int64_t i = 0; i < count; i++) out[starts[(in[i] >> shift) % radix]++] = in[i];
    out = in;
    in = in == items ? spare : items;
  }
  if (in != items) memcpy(items, in, (size_t)count * sizeof *items);
}

/* Keeps the order of items whose high halves are equal. */
static void sort_high_halves(uint64_t *items, uint64_t *spare, int64_t count) {
  uint32_t starts[3 << 11];
  if (count <= RP_SHORT_LINE)
    rank_sort(items, spare, (int)count);
  else if (count <= 8192)
    radix_sort(8, items, spare, count, starts);
  else
    radix_sort(11, items, spare, count, starts);
}

/* An item is a place in the list, under 32 bits of its key. Sorting by each such piece in turn, the
 * least significant first, sorts by all. At the end, an item is the offset of its element. */
static void sort_by_keys(const sort_batch *b) {
  const rp_sort_params *p = b->params;
  const rp_sort_key *keys = rp_part_of(p, p->keys);
  uint64_t *items = (uint64_t *)b->items, *spare = (uint64_t *)b->spare;
  for (int64_t i = 0; i < b->count; i++) items[i] = (uint64_t)i;
  for (int64_t k = p->keys.count - 1; k >= 0; k--) {
    const int bits = rp_element_size((rp_element)keys[k].element) == 8 ? 64 : 32;
    const uint64_t flip = keys[k].descending ? UINT64_MAX : 0;
    for (int shift = 0; shift < bits; shift += 32) {
      compute_keys(b, &keys[k], spare);
      for (int64_t i = 0; i < b->count; i++)
        items[i] = (spare[(uint32_t)items[i]] ^ flip) >> shift << 32 | (uint32_t)items[i];
      for (int64_t line = 0; line < b->count; line += p->length)
        sort_high_halves(items + line, spare, p->length);
    }
  }
  for (int64_t line = 0; line < b->count; line += p->length) {
    int64_t origin;
    locate_elements(b, line, 1, &origin);
    for (int64_t i = line; i < line + p->length; i++)
      b->items[i] = origin + ((int64_t)(uint32_t)items[i] - line) * p->inner;
  }
}

/* Two sorted runs of the items, which go to the spare list from `out` on. */
typedef struct {
  int64_t left, middle, right, end, out;
} merge;

/* Takes each merge one element on, with one call of the comparator. Returns how many remain. Every
 * item is moved once whatever the comparator says. */
static int64_t advance_merges(const sort_batch *b, merge *merges, int64_t count) {
  const rp_sort_params *p = b->params;
  const uint8_t *sizes = rp_part_of(p, p->sizes);
  const rp_region *comparator = b->call->regions[0];
  int64_t lefts[RP_LANES], rights[RP_LANES], remaining = 0;
  uint8_t right_first[RP_LANES];
  for (int64_t i = 0; i < count; i++) {
    lefts[i] = b->items[merges[i].left];
    rights[i] = b->items[merges[i].right];
  }
  const void **arguments = (const void **)lane_set(b, p->lane_sets);
  for (int64_t k = 0; k < p->lane_sets; k++) {
    rp_move_listed(sizes[k / 2], 1, count, b->call->buffers[k / 2], k % 2 ? lefts : rights,
                   lane_set(b, k), NULL);
    arguments[k] = lane_set(b, k);
  }
  comparator->apply(comparator, b->worker, count, arguments, (void *[]){right_first});
  for (int64_t i = 0; i < count; i++) {
    merge m = merges[i];
    const int takes_right = right_first[i] != 0;
    b->spare[m.out++] = b->items[takes_right ? m.right : m.left];
    m.right += takes_right;
    m.left += !takes_right;
    if (m.left < m.middle && m.right < m.end)
      merges[remaining++] = m;
    else
      memcpy(b->spare + m.out, b->items + (m.left < m.middle ? m.left : m.right),
             (size_t)(m.end - m.out) * sizeof *b->spare);
  }
  return remaining;
}

/* A merge sort from the bottom up, in which the merges of a level are the comparator's lanes. */
static void sort_by_comparator(sort_batch *b) {
  const int64_t length = b->params->length;
  merge merges[RP_LANES];
  for (int64_t at = 0; at < b->count; at += RP_LANES)
    locate_elements(b, at, rp_least(RP_LANES, b->count - at), b->items + at);
  for (int64_t run = 1; run < length; run *= 2) {
    int64_t count = 0;
    for (int64_t at = 0, end; at < b->count; at = end) {
      end = at + rp_least(2 * run, length - at % length);
      if (end - at <= run)
        memcpy(b->spare + at, b->items + at, (size_t)(end - at) * sizeof *b->spare);
      else
        merges[count++] = (merge){at, at + run, at + run, end, at};
      while (count == RP_LANES) count = advance_merges(b, merges, count);
    }
    while (count) count = advance_merges(b, merges, count);
    int64_t *merged = b->spare;
    b->spare = b->items;
    b->items = merged;
  }
}

static void write_sorted(const sort_batch *b) {
  const rp_sort_params *p = b->params;
  const uint8_t *sizes = rp_part_of(p, p->sizes);
  int64_t offsets[RP_LANES];
  for (int64_t at = 0; at < b->count; at += RP_LANES) {
    const int64_t count = rp_least(RP_LANES, b->count - at);
    locate_elements(b, at, count, offsets);
    for (int64_t k = 0; k < p->sizes.count; k++)
      rp_move_listed(sizes[k], 1, count, b->call->buffers[k], b->items + at,
                     b->call->buffers[p->sizes.count + k], offsets);
  }
}

static void sort_task(const void *context, int64_t task, int worker) {
  const rp_call *call = context;
  const rp_sort_params *p = call->params;
  const int64_t capacity = p->lines_per_batch * p->length, share = capacity * p->batches_per_task;
  const int64_t end = rp_least((task + 1) * share, p->outer * p->length * p->inner);
  int64_t *lists = (int64_t *)(call->scratch + (uint64_t)worker * p->worker_scratch);
  for (int64_t first = task * share; first < end; first += capacity) {
    sort_batch b = {call,
                    p,
                    worker,
                    first,
                    rp_least(capacity, end - first),
                    lists,
                    lists + capacity,
                    (char *)(lists + 2 * capacity)};
    if (p->keys.count)
      sort_by_keys(&b);
    else
      sort_by_comparator(&b);
    write_sorted(&b);
  }
}

int rp_sort_kernel(const rp_call *call) {
  const rp_sort_params *p = call->params;
  rp_run_tasks(call->host, sort_task, call,
               rp_pieces(p->outer * p->inner, p->lines_per_batch * p->batches_per_task));
  return 0;
}
