#include "runtime/kernels/combine.h"

#define RP_LANE_BYTES (RP_LANES * RP_MAX_ELEMENT_SIZE)
/* A run this long is worth an application of the region of its own. */
#define RP_LONG_RUN 64

void rp_combiner_start(rp_combiner *c, const rp_call *call, int worker, void *const *in,
                       void *const *out) {
  const rp_combine_params *p = call->params;
  c->in = in;
  c->out = out;
  c->swapped = 0;
  c->arrays = p->sizes.count;
  c->sizes = rp_part_of(p, p->sizes);
  c->loops = rp_fold_loops_of((rp_fold)p->fold);
  c->assigns = p->fold == RP_FOLD_ASSIGN;
  c->region = c->loops || c->assigns ? NULL : call->regions[p->region];
  c->worker = worker;
  c->lanes = c->region ? call->scratch + p->scratch + (uint64_t)worker * p->worker_scratch : NULL;
  c->queued = 0;
}

/* The region's arguments. Its results go where the targets are. */
static void **region_arguments(const rp_combiner *c) {
  return (void **)(c->lanes + 2 * c->arrays * RP_LANE_BYTES);
}
static void **sources_of(const rp_combiner *c) {
  return region_arguments(c) + (c->swapped ? 0 : c->arrays);
}
static void **targets_of(const rp_combiner *c) {
  return region_arguments(c) + (c->swapped ? c->arrays : 0);
}
static void apply_region(const rp_combiner *c, int64_t count) {
  c->region->apply(c->region, c->worker, count, (const void *const *)region_arguments(c),
                   targets_of(c));
}

void rp_combine_listed(rp_combiner *c, int64_t count, const int64_t *from, const int64_t *to,
                       int64_t first) {
  if (c->loops) {
    c->loops->listed(count, c->in[0], from, rp_element_at(c, c->out, 0, first), to);
    return;
  }
  void **sources = sources_of(c), **targets = targets_of(c);
  for (int64_t k = 0; k < c->arrays; k++) {
    sources[k] = c->lanes + 2 * k * RP_LANE_BYTES;
    rp_move_listed(c->sizes[k], 1, count, c->in[k], from, sources[k], NULL);
    targets[k] = to ? (char *)sources[k] + RP_LANE_BYTES : rp_element_at(c, c->out, k, first);
    if (to) rp_move_listed(c->sizes[k], 1, count, c->out[k], to, targets[k], NULL);
  }
  apply_region(c, count);
  for (int64_t k = 0; k < c->arrays && to; k++)
    rp_move_listed(c->sizes[k], 1, count, targets[k], NULL, c->out[k], to);
}

void rp_combine_flush(rp_combiner *c) {
  if (c->queued) rp_combine_listed(c, c->queued, c->from, c->to, 0);
  c->queued = 0;
}

static void combine_run(rp_combiner *c, int64_t from, int64_t to, int64_t width) {
  if (width < RP_LONG_RUN) {
    if (c->queued + width > RP_LANES) rp_combine_flush(c);
    for (int64_t i = 0; i < width; i++) {
      c->from[c->queued + i] = from + i;
      c->to[c->queued + i] = to + i;
    }
    c->queued += width;
    return;
  }
  for (int64_t done = 0; done < width; done += RP_LANES) {
    for (int64_t k = 0; k < c->arrays; k++) {
      sources_of(c)[k] = rp_element_at(c, c->in, k, from + done);
      targets_of(c)[k] = rp_element_at(c, c->out, k, to + done);
    }
    apply_region(c, rp_least(RP_LANES, width - done));
  }
}

void rp_combine_blocks(rp_combiner *c, rp_axis start, rp_axis blocks, int64_t width) {
  if (blocks.from == width && blocks.to == width) {
    width *= blocks.size;
    blocks.size = 1;
  }
  if (c->loops)
    c->loops->blocks(blocks, width, rp_element_at(c, c->in, 0, start.from),
                     rp_element_at(c, c->out, 0, start.to));
  else
    for (int64_t b = 0; b < blocks.size; b++)
      combine_run(c, start.from + b * blocks.from, start.to + b * blocks.to, width);
}

/* How many of the offsets come before the first that repeats an earlier one. */
static int64_t distinct_prefix(int64_t count, const int64_t *offsets) {
  enum { SLOTS = 4 * RP_LANES };
  uint16_t seen[SLOTS] = {0}; /* positions in the list, plus one */
  for (int64_t i = 0; i < count; i++) {
    uint64_t slot = ((uint64_t)offsets[i] * 0x9e3779b97f4a7c15 >> 40) % SLOTS;
    for (; seen[slot]; slot = (slot + 1) % SLOTS)
      if (offsets[seen[slot] - 1] == offsets[i]) return i;
    seen[slot] = (uint16_t)(i + 1);
  }
  return count;
}

enum { RUNS_AHEAD = 6, FETCHED_BYTES = 256, CACHE_LINE = 64 };

/* Runs lie anywhere, so the hardware cannot guess the start of the next. */
static void fetch_run(const rp_combiner *c, int64_t from, int64_t to, int64_t run) {
  for (int64_t at = 0; at < rp_least(run * c->sizes[0], FETCHED_BYTES); at += CACHE_LINE) {
    __builtin_prefetch(rp_element_at(c, c->in, 0, from) + at, 0);
    __builtin_prefetch(rp_element_at(c, c->out, 0, to) + at, 1);
  }
}

void rp_combine_in_order(rp_combiner *c, int64_t run, int64_t count, const int64_t *from,
                         const int64_t *to) {
  if (c->assigns) {
    for (int64_t k = 0; k < c->arrays; k++)
      rp_move_listed(c->sizes[k], run, count, c->in[k], from, c->out[k], to);
    return;
  }
  for (int64_t done = 0, end; done < count; done = end) {
    end = c->loops ? count : done + distinct_prefix(count - done, to + done);
    if (run == 1) rp_combine_listed(c, end - done, from + done, to + done, 0);
    for (int64_t i = done; run > 1 && i < end; i++) {
      if (i + RUNS_AHEAD < end) fetch_run(c, from[i + RUNS_AHEAD], to[i + RUNS_AHEAD], run);
      rp_combine_blocks(c, (rp_axis){0, from[i], to[i]}, (rp_axis){1, 0, 0}, run);
    }
    rp_combine_flush(c);
  }
}

void rp_combine_reset(const rp_combiner *c, void *const *values, int64_t first, int64_t count) {
  for (int64_t k = 0; k < c->arrays; k++)
    rp_fill(c->sizes[k], count, values[k], rp_element_at(c, c->out, k, first));
}
