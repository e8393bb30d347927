#include "runtime/kernels/window.h"

#define RP_WINDOW_RANK 64

/* Takes one tap of `cells.size` cells, from the offsets in `start`: in the operand, and of the
 * windows. It may put work off until the combiner is flushed, or `finish` is called. */
typedef struct {
  void (*visit)(rp_combiner *c, rp_axis start, rp_axis cells, int64_t inner);
  void (*finish)(rp_combiner *c); /* is called after each tap */
} tap_visitor;

/* The operand's offset for a place in the dilated operand, or -1 if no element is there. */
static int64_t tapped_offset(const rp_window_axis *axis, int64_t window, int64_t tap) {
  const int64_t at = axis->start + window * axis->stride + tap * axis->dilation;
  if (at < 0 || at >= axis->extent) return -1;
  if (axis->spacing == 1) return at * axis->step;
  return at % axis->spacing ? -1 : at / axis->spacing * axis->step;
}

/* Steps an index through its axes' windows, or taps. Returns 0 when it wraps. */
static int next_index(const rp_window_axis *axes, int64_t rank, int of_taps, int64_t *index) {
  for (int64_t d = rank - 1; d >= 0; d--) {
    if (++index[d] < (of_taps ? axes[d].taps : axes[d].windows)) return 1;
    index[d] = 0;
  }
  return 0;
}

/* Visits one tap of the cells from `first` to `end`, a line of the last axis at a time. */
static void visit_tap(rp_combiner *c, const rp_window_params *p, const tap_visitor *visitor,
                      const int64_t *tap, int64_t first, int64_t end) {
  const int64_t rank = p->axes.count - 1;
  const rp_window_axis *axes = rp_part_of(p, p->axes), *last = &axes[rank];
  const int64_t origin = last->start + tap[rank] * last->dilation;
  const int64_t low = rp_pieces(rp_most(-origin, 0), last->stride);
  const int64_t high =
      rp_least(rp_pieces(rp_most(last->extent - origin, 0), last->stride), last->windows);
  int64_t window[RP_WINDOW_RANK];
  for (int64_t d = rank - 1, rest = first / last->windows; d >= 0; rest /= axes[d--].windows)
    window[d] = rest % axes[d].windows;

  for (int64_t line = first - first % last->windows; line < end; line += last->windows) {
    int64_t base = 0;
    for (int64_t d = 0; d < rank && base >= 0; d++) {
      const int64_t offset = tapped_offset(&axes[d], window[d], tap[d]);
      base = offset < 0 ? -1 : base + offset;
    }
    const int64_t stop = base < 0 ? 0 : rp_least(high, end - line);
    for (int64_t w = rp_most(low, first - line), together; w < stop; w += together) {
      const int64_t offset = tapped_offset(last, w, tap[rank]);
      together = last->spacing == 1 ? stop - w : 1;
      const rp_axis cells = {together, together > 1 ? last->stride * last->step : 0, p->inner};
      if (offset >= 0)
        visitor->visit(c, (rp_axis){0, base + offset, (line + w) * p->inner}, cells, p->inner);
    }
    next_index(axes, rank, 0, window);
  }
}

static void visit_taps(rp_combiner *c, const rp_window_params *p, const tap_visitor *visitor,
                       int64_t first, int64_t end) {
  const rp_window_axis *axes = rp_part_of(p, p->axes);
  int64_t tap[RP_WINDOW_RANK];
  for (int64_t d = 0; d < p->axes.count; d++) {
    if (axes[d].taps == 0) return;
    tap[d] = 0;
  }
  do {
    visit_tap(c, p, visitor, tap, first, end);
    visitor->finish(c);
  } while (next_index(axes, p->axes.count, 1, tap));
}

/* Sets each window of the task's batches to `initial`, and visits its taps in order. */
static void visit_batches(rp_combiner *c, const rp_window_params *p, const tap_visitor *visitor,
                          void *const *initial, int64_t task) {
  const int64_t cells = p->cells_per_batch * p->batches_per_task;
  const int64_t end = rp_least((task + 1) * cells, p->cells);
  for (int64_t first = task * cells; first < end; first += p->cells_per_batch) {
    const int64_t count = rp_least(p->cells_per_batch, end - first);
    rp_combine_reset(c, initial, first * p->inner, count * p->inner);
    visit_taps(c, p, visitor, first, first + count);
  }
}

static void run_window_tasks(const rp_call *call, rp_task_fn *task) {
  const rp_window_params *p = call->params;
  rp_run_tasks(call->host, task, call,
               rp_pieces(p->cells, p->cells_per_batch * p->batches_per_task));
}

static void reduce_window_task(const void *context, int64_t task, int worker) {
  const rp_call *call = context;
  const rp_window_params *p = call->params;
  const tap_visitor visitor = {rp_combine_blocks, rp_combine_flush};
  void *const *inits = call->buffers + p->combine.sizes.count;
  rp_combiner c;
  rp_combiner_start(&c, call, worker, call->buffers, inits + p->combine.sizes.count);
  visit_batches(&c, p, &visitor, inits, task);
}

int rp_reduce_window_kernel(const rp_call *call) {
  run_window_tasks(call, reduce_window_task);
  return 0;
}

/* Selecting borrows a combiner's queue. Its target is the offset that each window has chosen so
 * far, or -1, and a candidate takes over unless the region prefers that one. */
typedef struct {
  rp_combiner queue;
  int64_t size; /* of the operand's elements */
} selection;

static void decide_candidates(rp_combiner *c) {
  _Alignas(64) char held[RP_LANES * RP_MAX_ELEMENT_SIZE], offered[RP_LANES * RP_MAX_ELEMENT_SIZE];
  const int64_t size = ((const selection *)c)->size, count = c->queued;
  int64_t *chosen = c->out[0], offsets[RP_LANES];
  uint8_t keeps[RP_LANES];
  if (count <= 0) return;
  for (int64_t i = 0; i < count; i++) offsets[i] = chosen[c->to[i]];
  rp_move_listed(size, 1, count, c->in[0], offsets, held, NULL);
  rp_move_listed(size, 1, count, c->in[0], c->from, offered, NULL);
  c->region->apply(c->region, c->worker, count, (const void *[]){held, offered}, (void *[]){keeps});
  for (int64_t i = 0; i < count; i++) chosen[c->to[i]] = keeps[i] ? offsets[i] : c->from[i];
  c->queued = 0;
}

static void offer_candidates(rp_combiner *c, rp_axis start, rp_axis cells, int64_t inner) {
  int64_t *chosen = c->out[0];
  for (int64_t cell = 0; cell < cells.size; cell++)
    for (int64_t i = 0; i < inner; i++) {
      const int64_t from = start.from + cell * cells.from + i, to = start.to + cell * inner + i;
      if (chosen[to] < 0) {
        chosen[to] = from;
        continue;
      }
      c->from[c->queued] = from;
      c->to[c->queued] = to;
      if (++c->queued == RP_LANES) decide_candidates(c);
    }
}

static void choose_f32_maximum(rp_combiner *c, rp_axis start, rp_axis cells, int64_t inner) {
  const float *x = c->in[0];
  int64_t *chosen = (int64_t *)c->out[0] + start.to;
  for (int64_t cell = 0; cell < cells.size; cell++, start.from += cells.from)
    for (int64_t from = start.from; from < start.from + inner; from++, chosen++) {
      const int64_t held = *chosen < 0 ? from : *chosen;
      *chosen =
          from ^ ((from ^ held) & -(int64_t)(x[held] >= x[from])); /* a branch is a coin toss */
    }
}

static void select_task(const void *context, int64_t task, int worker) {
  const rp_call *call = context;
  const rp_window_params *p = call->params;
  const tap_visitor visitor = {p->selects_f32_maximum ? choose_f32_maximum : offer_candidates,
                               decide_candidates};
  const uint8_t offset_size = sizeof(int64_t);
  void *chosen = call->scratch;
  int64_t none = -1;
  selection s;
  rp_combiner_start(&s.queue, call, worker, call->buffers, &chosen);
  s.size = p->operand_size;
  s.queue.sizes = &offset_size;
  s.queue.region = call->regions[0];
  visit_batches(&s.queue, p, &visitor, (void *[]){&none}, task);
}

int rp_select_and_scatter_kernel(const rp_call *call) {
  const rp_window_params *p = call->params;
  const int64_t *chosen = (const int64_t *)call->scratch, windows = p->cells * p->inner;
  rp_combiner c;
  rp_combiner_start(&c, call, 0, call->buffers + 1, call->buffers + 3);
  run_window_tasks(call, select_task);
  rp_fill_in_parallel(call->host, c.sizes[0], p->operand_count, call->buffers[2], call->buffers[3]);
  for (int64_t window = 0; window < windows;) {
    int64_t from[RP_LANES], to[RP_LANES], count = 0;
    for (; window < windows && count < RP_LANES; window++) {
      from[count] = window;
      to[count] = chosen[window];
      count += chosen[window] >= 0;
    }
    rp_combine_in_order(&c, 1, count, from, to);
  }
  return 0;
}
