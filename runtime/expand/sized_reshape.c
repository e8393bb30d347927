/* Sizes through reshapes, which keep the real elements in order and so may have to move them. */
#include "runtime/expand/sized.h"

/* A run of an array's dimensions. */
typedef struct {
  const rp_shape *shape;
  int start, end;
  int64_t elements;
  int last_dynamic; /* -1 if none is */
  bool has_gaps;    /* padding lies between real elements */
} run;

static run run_from(const rp_shape *shape, int start) {
  return (run){.shape = shape, .start = start, .end = start, .elements = 1, .last_dynamic = -1};
}

static bool at_end(const run *r) { return r->end == r->shape->count; }
static bool unit_is_next(const run *r) { return !at_end(r) && r->shape->dims[r->end] == 1; }

static void extend(run *r) {
  if (at_end(r)) return;
  if (r->shape->dynamic >> r->end & 1) {
    r->last_dynamic = r->end;
    r->has_gaps |= r->elements > 1;
  }
  r->elements *= RP_MAX(r->shape->dims[r->end], 1);
  r->end++;
}

static bool has_gaps(const rp_shape *shape) {
  run whole = run_from(shape, 0);
  while (!at_end(&whole)) extend(&whole);
  return whole.has_gaps;
}

/* Grows two runs until they hold the same elements, and are both dynamic or both static. */
static void match(run *from, run *to) {
  do {
    if (from->elements != to->elements)
      extend(at_end(to) || (from->elements < to->elements && !at_end(from)) ? from : to);
    else if (unit_is_next(from) != unit_is_next(to))
      extend(unit_is_next(from) ? from : to);
    else {
      extend(from);
      extend(to);
    }
  } while (!(at_end(from) && at_end(to)) &&
           (from->elements != to->elements || (from->last_dynamic < 0) != (to->last_dynamic < 0)));
}

/* Gathers each element of the result from where the same count of real elements precedes it. */
static rp_sized regather(rp_site *site, rp_instr **sizes) {
  rp_emitter *e = site->e;
  rp_sized from = site->operands[0], to = rp_site_emit(site, sizes);
  rp_ints dims = rp_dims(&site->old->shape);
  int64_t elements = rp_shape_elements(&site->old->shape), stride = 1;
  if (elements == 0) return to;
  rp_instr *rank = rp_size_constant(e, 0), *offset = rank;
  for (int d = 0; d < dims.count; d++) {
    rp_instr *before = RP_EMIT(e, MULTIPLY, rank, rp_sized_extent(e, to, d));
    rank = RP_EMIT(e, ADD, before, rp_emit_iota(e, RP_TYPE_S64, dims, d));
  }
  if (!has_gaps(&site->old->operands[0]->shape))
    offset = rank;
  else
    for (int d = from.data->shape.count - 1; d >= 0; d--) {
      rp_instr *extent = rp_sized_extent(e, from, d), *index = RP_EMIT(e, REMAINDER, rank, extent);
      offset = RP_EMIT(e, ADD, offset, RP_EMIT(e, MULTIPLY, index, rp_size_constant(e, stride)));
      rank = RP_EMIT(e, DIVIDE, rank, extent);
      stride *= from.data->shape.dims[d];
    }
  to.data = rp_emit_take(e, rp_emit_reshape(e, from.data, RP_LIST_OF(elements)), 0, offset);
  return to;
}

/* The size of the dynamic dimension of `to`, which takes up all that varies in `from`. */
static rp_instr *size_in_run(rp_site *site, const run *from, const run *to) {
  rp_emitter *e = site->e;
  rp_sized operand = site->operands[0];
  int64_t bound = to->shape->dims[to->last_dynamic], others = to->elements / RP_MAX(bound, 1);
  if (from->end - from->start == 1 && others == 1 && from->shape->dims[from->start] == bound)
    return operand.sizes[from->start];
  rp_instr *real = rp_size_constant(e, 1);
  for (int d = from->start; d < from->end; d++)
    real = RP_EMIT(e, MULTIPLY, real, rp_sized_extent(e, operand, d));
  return rp_size_within(e, RP_EMIT(e, DIVIDE, real, rp_size_constant(e, others)), bound);
}

rp_sized rp_sized_reshape(rp_site *site) {
  rp_instr **sizes = rp_site_sizes(site);
  run from = run_from(&site->old->operands[0]->shape, 0), to = run_from(&site->old->shape, 0);
  bool moves = false;
  while (!at_end(&from) || !at_end(&to)) {
    match(&from, &to);
    if (from.last_dynamic >= 0 && to.last_dynamic >= 0) {
      sizes[to.last_dynamic] = size_in_run(site, &from, &to);
      moves |= from.has_gaps || to.has_gaps;
    }
    from = run_from(from.shape, from.end);
    to = run_from(to.shape, to.end);
  }
  return moves ? regather(site, sizes) : rp_site_emit(site, sizes);
}

rp_sized rp_sized_dynamic_reshape(rp_site *site) {
  const rp_shape *shape = &site->old->shape;
  rp_instr **sizes = rp_site_sizes(site);
  for (int d = 0; d < shape->count; d++)
    if (shape->dynamic >> d & 1)
      sizes[d] = rp_size_within(site->e, site->operands[d + 1].data, shape->dims[d]);
  site->model.op = RP_OP_RESHAPE;
  site->model.operand_count = 1;
  return has_gaps(&site->old->operands[0]->shape) || has_gaps(shape) ? regather(site, sizes)
                                                                     : rp_site_emit(site, sizes);
}
