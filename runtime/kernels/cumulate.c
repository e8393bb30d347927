/* Running totals in linear time. Each group of neighbours is totalled, the ends of the groups are
 * totalled in the same way, and each end is then folded into the group after it. */
#include <string.h>

#include "runtime/kernels/reduce.h"

/* A task takes whole lines: `slabs` of the outer axis, and `width` columns of the inner one. */
typedef struct {
  const rp_call *call;
  int64_t slabs, width, across;
} cumulate_job;

typedef struct {
  rp_combiner combiner;
  int64_t origin, step; /* of the first element of the first line, and on to the next element */
  rp_axis slabs;
  int64_t width;
} cumulate_lines;

/* Folds element `from` of every line into element `to`, and so on `count` times, `apart` apart. */
static void fold_across(cumulate_lines *l, int64_t from, int64_t to, int64_t count, int64_t apart) {
  const rp_axis along = {count, apart * l->step, apart * l->step};
  const rp_axis outer = count < l->slabs.size ? along : l->slabs;
  for (int64_t i = 0; i < outer.size && count > 0; i++) {
    const int64_t origin = l->origin + i * outer.to;
    rp_combine_blocks(&l->combiner, (rp_axis){0, origin + from * l->step, origin + to * l->step},
                      count < l->slabs.size ? l->slabs : along, l->width);
  }
}

/* Totals the `count` elements that end each run of `span`. */
static void cumulate_level(cumulate_lines *l, int64_t count, int64_t span) {
  for (int64_t k = 1; k < rp_least(count, RP_GROUP); k++) {
    fold_across(l, k * span - 1, (k + 1) * span - 1, rp_pieces(count - k, RP_GROUP),
                RP_GROUP * span);
    rp_combine_flush(&l->combiner);
  }
  if (count <= RP_GROUP) return;
  cumulate_level(l, count / RP_GROUP, RP_GROUP * span);
  for (int64_t k = RP_GROUP; k < rp_least(count, 2 * RP_GROUP - 1); k++)
    fold_across(l, RP_GROUP * span - 1, (k + 1) * span - 1, rp_pieces(count - k, RP_GROUP),
                RP_GROUP * span);
  rp_combine_flush(&l->combiner);
}

/* Copies the lines to the results, and folds the init values into the start of each. */
static void start_lines(cumulate_lines *l, const rp_cumulate_params *p, int64_t first,
                        void *const *operands) {
  rp_combiner *c = &l->combiner;
  const int64_t rows = l->width == p->inner ? 1 : l->slabs.size * p->length;
  const int64_t width = l->width == p->inner ? l->slabs.size * l->slabs.to : l->width;
  for (int64_t k = 0; k < c->arrays; k++)
    for (int64_t at = first; at < first + rows * p->inner; at += p->inner)
      memcpy(rp_element_at(c, c->out, k, at), rp_element_at(c, operands, k, at),
             (size_t)(width * c->sizes[k]));
  c->swapped = 1;
  for (int64_t i = 0; i < l->slabs.size; i++)
    rp_combine_blocks(c, (rp_axis){0, 0, l->origin + i * l->slabs.to}, (rp_axis){l->width, 0, 1},
                      1);
  rp_combine_flush(c);
}

static void cumulate_task(const void *context, int64_t task, int worker) {
  const cumulate_job *job = context;
  const rp_cumulate_params *p = job->call->params;
  void *const *operands = job->call->buffers, *const *inits = operands + p->combine.sizes.count;
  const int64_t slab = task / job->across * job->slabs, column = task % job->across * job->width;
  const int64_t slab_size = p->length * p->inner, first = slab * slab_size + column;
  cumulate_lines l;
  rp_combiner *c = &l.combiner;
  rp_combiner_start(c, job->call, worker, inits, inits + p->combine.sizes.count);
  l.origin = first + (p->reversed ? slab_size - p->inner : 0);
  l.step = p->reversed ? -p->inner : p->inner;
  l.slabs = (rp_axis){rp_least(job->slabs, p->outer - slab), slab_size, slab_size};
  l.width = rp_least(job->width, p->inner - column);
  if (c->loops && p->inner == 1) {
    for (int64_t i = 0, at = l.origin; i < l.slabs.size; i++, at += slab_size)
      c->loops->scan(p->length, l.step, inits[0], rp_element_at(c, operands, 0, at),
                     rp_element_at(c, c->out, 0, at));
    return;
  }
  start_lines(&l, p, first, operands);
  c->in = c->out;
  c->swapped = !p->reversed; /* the earlier element is the region's left argument */
  cumulate_level(&l, p->length, 1);
}

int rp_cumulate_kernel(const rp_call *call) {
  const rp_cumulate_params *p = call->params;
  cumulate_job job = {call, .width = rp_least(p->inner, rp_most(RP_LANES, RP_GRAIN / p->length))};
  job.slabs = rp_pieces(RP_GRAIN, p->length * job.width);
  job.across = rp_pieces(p->inner, job.width);
  rp_run_tasks(call->host, cumulate_task, &job, rp_pieces(p->outer, job.slabs) * job.across);
  return 0;
}
