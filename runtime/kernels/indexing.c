#include "runtime/kernels/indexing.h"

#include <string.h>

/* Where some windows start. */
typedef struct {
  int64_t count, operand[RP_LANES], dense[RP_LANES];
} window_starts;

/* A window that does not fit is moved until it does if `clamps`, and otherwise dropped. */
static void find_windows(const rp_indexing_params *p, const void *indices, int64_t first,
                         int clamps, window_starts *w) {
  const rp_axis *starts = rp_part_of(p, p->starts);
  const int64_t count = rp_least(p->positions_at_once, p->position_count - first);
  const int64_t index_size = rp_element_size((rp_element)p->index_element);
  int64_t offsets[RP_LANES], values[RP_LANES];
  uint8_t moved[RP_LANES] = {0}, any_moved = 0;
  rp_axes_walk(rp_part_of(p, p->positions), p->positions.count, first, count, offsets, w->dense);
  if (p->batches.count)
    rp_axes_walk(rp_part_of(p, p->batches), p->batches.count, first, count, w->operand, values);
  else
    memset(w->operand, 0, (size_t)count * sizeof *w->operand);

  for (int64_t k = 0; k < p->starts.count; k++) {
    const rp_axis start = starts[k];
    rp_load_indices((rp_element)p->index_element, count,
                    (const char *)indices + start.to * index_size, offsets, values);
    for (int64_t i = 0; i < count; i++) {
      int64_t value = values[i];
      if (__builtin_expect((uint64_t)value > (uint64_t)start.size, 0)) {
        value = value < 0 ? 0 : start.size;
        moved[i] = any_moved = 1;
      }
      w->operand[i] += value * start.from;
    }
  }
  w->count = count;
  if (clamps || !any_moved) return;
  w->count = 0;
  for (int64_t i = 0; i < count; i++) {
    w->operand[w->count] = w->operand[i];
    w->dense[w->count] = w->dense[i];
    w->count += !moved[i];
  }
}

/* A task takes some batches of positions, and some runs of their windows. */
typedef struct {
  const rp_call *call;
  int64_t positions, runs, across;
} gather_job;

static void gather_task(const void *context, int64_t task, int worker) {
  const gather_job *job = context;
  const rp_indexing_params *p = job->call->params;
  void *const *buffers = job->call->buffers;
  const int64_t size = *(const uint8_t *)rp_part_of(p, p->combine.sizes);
  const int64_t first = task / job->across * job->positions,
                first_run = task % job->across * job->runs;
  const int64_t end = rp_least(first + job->positions, p->position_count);
  window_starts w;
  (void)worker;
  for (int64_t position = first; position < end; position += p->positions_at_once) {
    find_windows(p, buffers[1], position, 1, &w);
    for (int64_t run = first_run; run < rp_least(first_run + job->runs, p->run_count); run++) {
      const rp_axis at = rp_axes_offsets(rp_part_of(p, p->window), p->window.count, run);
      rp_move_listed(size, p->run, w.count, (const char *)buffers[0] + at.from * size, w.operand,
                     (char *)buffers[2] + at.to * size, w.dense);
    }
  }
}

int rp_gather_kernel(const rp_call *call) {
  const rp_indexing_params *p = call->params;
  if (p->zeroed_count) {
    const uint8_t *size = rp_part_of(p, p->combine.sizes);
    memset(call->buffers[2], 0, (size_t)(p->zeroed_count * *size));
    return 0;
  }
  const int64_t batch = rp_least(p->positions_at_once, p->position_count) * p->run;
  gather_job job = {call, .runs = rp_least(rp_pieces(RP_GRAIN / 2, batch), p->run_count)};
  job.positions = p->positions_at_once * rp_pieces(RP_GRAIN / 2, batch * job.runs);
  job.across = rp_pieces(p->run_count, job.runs);
  rp_run_tasks(call->host, gather_task, &job,
               rp_pieces(p->position_count, job.positions) * job.across);
  return 0;
}

/* A task takes the updates to one share of the operand. */
typedef struct {
  const rp_call *call;
  int64_t share;
} scatter_job;

/* Updates reach each element in the order of their positions, however many shares there are. */
static void scatter_task(const void *context, int64_t task, int worker) {
  const scatter_job *job = context;
  const rp_indexing_params *p = job->call->params;
  void *const *buffers = job->call->buffers;
  const int64_t arrays = p->combine.sizes.count;
  window_starts w, own;
  rp_combiner c;
  rp_combiner_start(&c, job->call, worker, buffers + arrays + 1, buffers);
  for (int64_t position = 0; position < p->position_count; position += p->positions_at_once) {
    find_windows(p, buffers[arrays], position, 0, &w);
    for (int64_t run = 0; run < p->run_count && w.count; run++) {
      const rp_axis at = rp_axes_offsets(rp_part_of(p, p->window), p->window.count, run);
      own.count = 0;
      for (int64_t i = 0; i < w.count; i++) {
        own.operand[own.count] = w.operand[i] + at.from;
        own.dense[own.count] = w.dense[i] + at.to;
        own.count += (uint64_t)(w.operand[i] + at.from - task * job->share) < (uint64_t)job->share;
      }
      rp_combine_in_order(&c, p->run, own.count, own.dense, own.operand);
    }
  }
}

/* Every task reads all the indices, so only long runs are shared out, and only those that cannot
 * overlap in part. */
int rp_scatter_kernel(const rp_call *call) {
  const rp_indexing_params *p = call->params;
  int64_t tasks = 1;
  if (p->positions_at_once > 1 && p->run >= 16)
    tasks = rp_least(rp_least(call->host->workers, p->run / 8),
                     1 + p->position_count * p->run_count * p->run / RP_GRAIN);
  const scatter_job job = {call, rp_pieces(p->operand_count, tasks)};
  rp_run_tasks(call->host, scatter_task, &job, tasks);
  return 0;
}
