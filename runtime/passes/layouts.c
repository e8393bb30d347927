#include "runtime/passes/layouts.h"

rp_shape rp_logical_shape(const rp_shape *leaf) {
  static const int64_t nothing[] = {0};
  if (leaf->type == RP_TYPE_TOKEN)
    return (rp_shape){.type = RP_TYPE_PRED, .count = 1, .dims = nothing};
  return (rp_shape){.type = leaf->type, .count = leaf->count, .dims = leaf->dims};
}

static bool is_plain(const rp_shape *leaf) {
  return leaf->type == RP_TYPE_TOKEN || rp_shape_is_row_major(leaf);
}

/* The dimension that lies at place `d`, counting from the major one. */
static int64_t dimension_at(const rp_shape *leaf, int d) {
  return leaf->minor_to_major[leaf->count - 1 - d];
}

rp_shape rp_physical_shape(rp_graph *g, const rp_shape *leaf) {
  if (is_plain(leaf)) return rp_logical_shape(leaf);
  int64_t dims[RP_MAX_RANK] = {0};
  for (int d = 0; d < leaf->count; d++) dims[d] = leaf->dims[dimension_at(leaf, d)];
  return rp_make_shape(g, leaf->type, dims, leaf->count);
}

rp_instr *rp_to_physical(rp_graph *g, rp_instr *logical, const rp_shape *leaf) {
  if (is_plain(leaf)) return logical;
  int64_t order[RP_MAX_RANK] = {0};
  for (int d = 0; d < leaf->count; d++) order[d] = dimension_at(leaf, d);
  return rp_make_transpose(g, logical, order);
}

rp_instr *rp_to_logical(rp_graph *g, rp_instr *physical, const rp_shape *leaf) {
  if (is_plain(leaf)) return physical;
  int64_t order[RP_MAX_RANK] = {0};
  for (int d = 0; d < leaf->count; d++) order[dimension_at(leaf, d)] = d;
  return rp_make_transpose(g, physical, order);
}

/* A bitcast-convert between widths adds or drops a last dimension. */
static rp_instr *reinterpret(rp_graph *g, rp_instr *x, const rp_shape *to) {
  int64_t from_count = rp_shape_elements(&x->shape), to_count = rp_shape_elements(to);
  if (to_count == 0) return rp_make_constant(g, *to, "");
  if (from_count == to_count)
    return rp_make(g, RP_OP_BITCAST_CONVERT, rp_retyped(x->shape, to->type), &x, 1);
  int64_t fewer = RP_MIN(from_count, to_count);
  int64_t dims[] = {fewer, RP_MAX(from_count, to_count) / fewer};
  x = rp_make_reshape(g, x, dims, from_count == fewer ? 1 : 2);
  return rp_make(g, RP_OP_BITCAST_CONVERT,
                 rp_make_shape(g, to->type, dims, to_count == fewer ? 1 : 2), &x, 1);
}

rp_instr *rp_make_bitcast(rp_graph *g, rp_instr *x, const rp_shape *from, const rp_shape *to) {
  rp_shape physical = rp_physical_shape(g, to);
  x = rp_to_physical(g, x, from);
  if (x->shape.type != physical.type) x = reinterpret(g, x, &physical);
  return rp_to_logical(g, rp_make_reshape(g, x, physical.dims, physical.count), to);
}
