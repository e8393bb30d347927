/* Sizes through gather and scatter. */
#include "runtime/expand/sized.h"

/* Sets those sizes of a gather's result or a scatter's updates that run along the indices. */
static void take_index_sizes(const rp_indexing *attr, rp_sized indices, int rank,
                             rp_instr **sizes) {
  for (int d = 0, along = 0; d < rank; d++) {
    if (rp_ints_find(attr->window_dims, d) >= 0) continue;
    along += along == attr->index_vector_dim;
    if (indices.sizes[along]) sizes[d] = indices.sizes[along];
    along++;
  }
}

rp_sized rp_sized_gather(rp_site *site) {
  const rp_indexing *attr = &site->old->attr.indexing;
  rp_sized operand = site->operands[0];
  rp_instr **sizes = rp_site_sizes(site);
  take_index_sizes(attr, site->operands[1], site->old->shape.count, sizes);
  for (int d = 0, window = 0; d < attr->slice_sizes.count; d++) {
    if (rp_ints_find(attr->collapsed_dims, d) >= 0 || rp_ints_find(attr->operand_batching, d) >= 0)
      continue;
    if (attr->slice_sizes.at[d] == operand.data->shape.dims[d])
      sizes[attr->window_dims.at[window]] = operand.sizes[d];
    window++;
  }
  return rp_site_emit(site, sizes);
}

/* A combiner with one more pair, of preds, which leaves all as it is where the update is not real.
 */
static rp_computation *skipping_padding(rp_workshop *shop, rp_computation *combiner) {
  rp_emitter e = rp_emit_open(shop, combiner->name);
  int count = combiner->parameters.count / 2;
  rp_instr **elements = RP_NEW(rp_emit_arena(&e), rp_instr *, 2 * count), *real = NULL;
  for (int i = 0; i < 2 * count; i++) {
    elements[i] = rp_emit_parameter(&e, &combiner->parameters.at[i]->shape);
    if (i % count == count - 1) real = rp_emit_parameter(&e, &(rp_shape){.type = RP_TYPE_PRED});
  }
  rp_instr *combined = rp_emit_call(&e, combiner, elements, 2 * count);
  for (int i = 0; i < count; i++) {
    rp_instr *result = rp_is_array(&combined->shape) ? combined : rp_emit_element(&e, combined, i);
    elements[i] = RP_EMIT(&e, SELECT, real, result, elements[i]);
  }
  elements[count] = real;
  return rp_emit_close(&e, rp_emit_tuple(&e, elements, count + 1));
}

rp_sized rp_sized_scatter(rp_site *site) {
  rp_emitter *e = site->e;
  int count = site->old->operand_count / 2;
  rp_instr **sizes = rp_site_shared_sizes(site, 0, count);
  rp_sized updates = {site->operands[count + 1].data, rp_site_shared_sizes(site, count + 1, count),
                      NULL};
  take_index_sizes(&site->old->attr.indexing, site->operands[count], updates.data->shape.count,
                   updates.sizes);
  rp_instr *real = rp_sized_mask(e, updates, UINT64_MAX);
  if (!real) return rp_site_emit(site, sizes);

  rp_instr scatter = site->model;
  scatter.operand_count += 2;
  scatter.operands = RP_NEW(rp_emit_arena(e), rp_instr *, scatter.operand_count);
  for (int i = 0; i < site->old->operand_count; i++)
    scatter.operands[i + (i >= count)] = site->operands[i].data;
  scatter.operands[count] = rp_emit_broadcast(e, rp_emit_integer(e, RP_TYPE_PRED, 0),
                                              rp_dims(&scatter.operands[0]->shape), RP_EMPTY);
  scatter.operands[scatter.operand_count - 1] = real;
  scatter.callees[0] = skipping_padding(e->shop, scatter.callees[0]);
  rp_instr *results = rp_emit(e, &scatter);
  return rp_site_results(site, count > 1 ? results : rp_emit_element(e, results, 0), sizes);
}
