/* The builder's gather and scatter, and its ops that apply a computation to elements. */
#include "codec/builder/builder.h"

static void set_indexing(rp_draft *draft, const rp_index_spec *spec) {
  if (!rp_draft_require(draft, spec, "the spec is NULL")) return;
  draft->model.attr.indexing =
      (rp_indexing){.window_dims = rp_draft_ints(draft, spec->window_dims),
                    .collapsed_dims = rp_draft_ints(draft, spec->collapsed_dims),
                    .index_map = rp_draft_ints(draft, spec->index_map),
                    .operand_batching = rp_draft_ints(draft, spec->operand_batching),
                    .indices_batching = rp_draft_ints(draft, spec->indices_batching),
                    .index_vector_dim = spec->index_vector_dim};
}

rp_node *rp_build_gather(rp_builder *b, rp_node *x, rp_node *indices, const rp_index_spec *spec,
                         rp_int_list slice_sizes) {
  rp_draft draft = RP_DRAFT(b, GATHER);
  rp_draft_operands(&draft, RP_NODES(x, indices));
  set_indexing(&draft, spec);
  draft.model.attr.indexing.slice_sizes = rp_draft_ints(&draft, slice_sizes);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_scatter(rp_builder *b, rp_node_list operands, rp_node *indices,
                          rp_node_list updates, const rp_index_spec *spec, rp_builder *combiner) {
  rp_draft draft = RP_DRAFT(b, SCATTER);
  rp_draft_require(&draft, operands.count == updates.count, "each operand needs its updates");
  rp_draft_operands(&draft, operands);
  rp_draft_operand(&draft, indices);
  rp_draft_operands(&draft, updates);
  set_indexing(&draft, spec);
  rp_draft_callee(&draft, combiner);
  return rp_draft_commit(&draft);
}

static void set_reduction(rp_draft *draft, rp_node_list operands, rp_node_list initial,
                          rp_builder *reducer) {
  rp_draft_require(draft, operands.count == initial.count, "each operand needs an initial value");
  rp_draft_operands(draft, operands);
  rp_draft_operands(draft, initial);
  rp_draft_callee(draft, reducer);
}

static rp_node *commit_with_window(rp_draft *draft, const rp_window_spec *window) {
  int rank = rp_draft_rank(draft);
  draft->model.attr.window = (rp_window){rp_draft_window(draft, window, rank), rank};
  return rp_draft_commit(draft);
}

rp_node *rp_build_reduce(rp_builder *b, rp_node_list operands, rp_node_list initial,
                         rp_int_list dimensions, rp_builder *reducer) {
  rp_draft draft = RP_DRAFT(b, REDUCE);
  set_reduction(&draft, operands, initial, reducer);
  draft.model.dimensions = rp_draft_ints(&draft, dimensions);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_reduce_window(rp_builder *b, rp_node_list operands, rp_node_list initial,
                                const rp_window_spec *window, rp_builder *reducer) {
  rp_draft draft = RP_DRAFT(b, REDUCE_WINDOW);
  set_reduction(&draft, operands, initial, reducer);
  return commit_with_window(&draft, window);
}

rp_node *rp_build_select_and_scatter(rp_builder *b, rp_node *x, rp_node *source, rp_node *initial,
                                     const rp_window_spec *window, rp_builder *select,
                                     rp_builder *scatter) {
  rp_draft draft = RP_DRAFT(b, SELECT_AND_SCATTER);
  rp_draft_operands(&draft, RP_NODES(x, source, initial));
  rp_draft_callee(&draft, select);
  rp_draft_callee(&draft, scatter);
  return commit_with_window(&draft, window);
}

static rp_instr *emit_map(rp_emitter *e, const rp_draft *draft) {
  rp_instr *map = rp_emit(e, &draft->model);
  map->dimensions = rp_emit_sequence(e, 0, map->shape.count, -1);
  return map;
}

rp_node *rp_build_map(rp_builder *b, rp_node_list operands, rp_builder *function) {
  rp_draft draft = RP_DRAFT(b, MAP);
  rp_draft_operands(&draft, operands);
  rp_draft_callee(&draft, function);
  draft.emit = emit_map;
  return rp_draft_commit(&draft);
}

rp_node *rp_build_sort(rp_builder *b, rp_node_list operands, int64_t dimension, rp_builder *less) {
  rp_draft draft = RP_DRAFT(b, SORT);
  rp_draft_operands(&draft, operands);
  rp_draft_callee(&draft, less);
  draft.model.dimensions = rp_draft_int(&draft, dimension);
  draft.model.attr.is_stable = true;
  return rp_draft_commit(&draft);
}

rp_node *rp_build_topk(rp_builder *b, rp_node *x, int64_t k, bool largest) {
  rp_draft draft = RP_DRAFT(b, TOPK);
  rp_draft_operand(&draft, x);
  draft.model.attr.topk.k = k;
  draft.model.attr.topk.largest = largest;
  return rp_draft_commit(&draft);
}
