#include "runtime/kernels/reduce.h"

#include <string.h>

typedef struct {
  const rp_call *call;
  rp_reduce_pass pass;
  int64_t groups, totals, totals_per_task;
  void *const *in, *const *out;
  void *const *inits; /* NULL in all passes but the last */
} reduce_job;

/* Where the elements of a total start, and how many it has. */
static rp_axis group_of(const reduce_job *job, int64_t total) {
  const rp_reduce_pass p = job->pass;
  const int64_t line = total / p.inner, first = line % job->groups * p.group;
  return (rp_axis){rp_least(p.group, p.length - first),
                   (line / job->groups * p.length + first) * p.inner + total % p.inner, total};
}

/* For typed loops, along rows. */
static void reduce_rows(const reduce_job *job, rp_combiner *c, int64_t first, int64_t end) {
  const int64_t together = job->groups == 1 ? end - first : 1;
  for (int64_t total = first; total < end; total += together) {
    const rp_axis group = group_of(job, total);
    c->loops->rows((rp_axis){together, job->pass.length, 1}, group.size,
                   job->inits ? job->inits[0] : NULL, rp_element_at(c, c->in, 0, group.from),
                   rp_element_at(c, c->out, 0, total));
  }
}

/* For totals whose elements lie side by side. */
static void reduce_columns(const reduce_job *job, rp_combiner *c, int64_t first, int64_t end) {
  const int64_t inner = job->pass.inner;
  for (int64_t width; first < end; first += width) {
    rp_axis at = group_of(job, first);
    width = rp_least(rp_least(inner - first % inner, end - first), 2048);
    if (job->inits)
      rp_combine_reset(c, job->inits, first, width);
    else {
      for (int64_t k = 0; k < c->arrays; k++)
        memcpy(rp_element_at(c, c->out, k, first), rp_element_at(c, c->in, k, at.from),
               (size_t)(width * c->sizes[k]));
      at.from += inner;
      at.size--;
    }
    const int64_t together = c->loops ? at.size : 1; /* typed loops put nothing off */
    for (int64_t i = 0; i < at.size; i += together, at.from += inner) {
      rp_combine_blocks(c, at, (rp_axis){together, inner, 0}, width);
      rp_combine_flush(c);
    }
  }
}

/* For any others: a lane for each total. */
static void reduce_lanes(const reduce_job *job, rp_combiner *c, int64_t first, int64_t count) {
  const rp_reduce_pass p = job->pass;
  const rp_axis axes[] = {
      {p.outer, p.length * p.inner, 0}, {job->groups, p.group * p.inner, 1}, {p.inner, 1, 0}};
  const int64_t shortest = p.length - (job->groups - 1) * p.group;
  int64_t from[RP_LANES], group[RP_LANES], *to = NULL;
  rp_axes_walk(axes, p.inner > 1 ? 3 : 2, first, count, from, group);
  if (job->inits) rp_combine_reset(c, job->inits, first, count);
  for (int64_t step = 0; step < p.group && count; step++) {
    if (step == shortest) { /* the last group of each line is done */
      int64_t kept = 0;
      for (int64_t i = 0; i < count; i++) {
        if (group[i] == job->groups - 1) continue;
        from[kept] = from[i];
        group[kept++] = first + i;
      }
      if (kept == 0) return;
      if (kept < count) to = group;
      count = kept;
    }
    if (step || job->inits)
      rp_combine_listed(c, count, from, to, to ? 0 : first);
    else
      for (int64_t k = 0; k < c->arrays; k++)
        rp_move_listed(c->sizes[k], 1, count, c->in[k], from, rp_element_at(c, c->out, k, first),
                       NULL);
    for (int64_t i = 0; i < count; i++) from[i] += p.inner;
  }
}

static void reduce_task(const void *context, int64_t task, int worker) {
  const reduce_job *job = context;
  const int64_t first = task * job->totals_per_task;
  const int64_t end = rp_least(first + job->totals_per_task, job->totals);
  rp_combiner c;
  rp_combiner_start(&c, job->call, worker, job->in, job->out);
  if (job->pass.length == 0)
    rp_combine_reset(&c, job->inits, first, end - first);
  else if (c.loops && job->pass.inner == 1)
    reduce_rows(job, &c, first, end);
  else if (job->pass.inner >= (c.loops ? 4 : 64))
    reduce_columns(job, &c, first, end);
  else
    for (int64_t at = first; at < end; at += RP_LANES)
      reduce_lanes(job, &c, at, rp_least(RP_LANES, end - at));
}

/* Returns the pointers to each array's place in one of the two areas. */
static void *const *reduce_area(const rp_call *call, int which) {
  const rp_reduce_params *p = call->params;
  const uint8_t *sizes = rp_part_of(p, p->combine.sizes);
  const int64_t arrays = p->combine.sizes.count;
  void **pointers = (void **)call->scratch + which * arrays;
  char *next = call->scratch + 16 * arrays;
  for (int64_t k = 0; k < arrays; k++) {
    pointers[k] = next + (which ? p->capacities[0] * sizes[k] : 0);
    next += (p->capacities[0] + p->capacities[1]) * sizes[k];
  }
  return pointers;
}

int rp_reduce_kernel(const rp_call *call) {
  const rp_reduce_params *p = call->params;
  const rp_reduce_pass *passes = rp_part_of(p, p->passes);
  const int64_t arrays = p->combine.sizes.count;
  const int64_t grain = p->combine.fold == RP_FOLD_REGION ? RP_GRAIN / 4 : 2 * RP_GRAIN;
  reduce_job job = {call, .out = call->buffers};
  for (int64_t i = 0; i < p->passes.count; i++) {
    const int is_last = i == p->passes.count - 1;
    job.pass = passes[i];
    job.groups = rp_most(rp_pieces(job.pass.length, job.pass.group), 1);
    job.totals = job.pass.outer * job.groups * job.pass.inner;
    job.totals_per_task = rp_pieces(grain, job.pass.group);
    job.in = job.out;
    job.out = is_last ? call->buffers + 2 * arrays : reduce_area(call, (int)(i % 2));
    job.inits = is_last ? call->buffers + arrays : NULL;
    rp_run_tasks(call->host, reduce_task, &job, rp_pieces(job.totals, job.totals_per_task));
  }
  return 0;
}

static void map_task(const void *context, int64_t task, int worker) {
  const rp_call *call = context;
  const rp_map_params *p = call->params;
  const uint8_t *sizes = rp_part_of(p, p->sizes);
  void **lanes = (void **)(call->scratch + (uint64_t)worker * p->worker_scratch);
  const int64_t end = rp_least((task + 1) * RP_GRAIN, p->count);
  for (int64_t at = task * RP_GRAIN; at < end; at += RP_LANES) {
    for (int64_t k = 0; k < p->sizes.count; k++)
      lanes[k] = (char *)call->buffers[k] + at * sizes[k];
    call->regions[0]->apply(call->regions[0], worker, rp_least(RP_LANES, end - at),
                            (const void *const *)lanes, lanes + p->sizes.count - 1);
  }
}

int rp_map_kernel(const rp_call *call) {
  const rp_map_params *p = call->params;
  rp_run_tasks(call->host, map_task, call, rp_pieces(p->count, RP_GRAIN));
  return 0;
}
