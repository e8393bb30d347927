/* Rules of gather and scatter. */
#include "codec/verify/rule.h"

/* XLA's names for the attributes, for messages. */
typedef struct {
  const char *window, *collapsed, *map, *operand_batching, *indices_batching;
} attribute_names;

static const attribute_names gather_names = {"offset_dims", "collapsed_slice_dims",
                                             "start_index_map", "operand_batching_dims",
                                             "start_indices_batching_dims"};
static const attribute_names scatter_names = {"update_window_dims", "inserted_window_dims",
                                              "scatter_dims_to_operand_dims", "input_batching_dims",
                                              "scatter_indices_batching_dims"};

/* Where each dimension of a gather's result, or of a scatter's updates, comes from. */
typedef struct {
  int rank;
  uint64_t window;         /* those that run along the operand; the others run along the indices */
  int source[RP_MAX_RANK]; /* the dimension of the operand or of the indices */
  uint64_t dropped;        /* the operand's dimensions that have no place in the window */
} correspondence;

static rp_status check_sorted(const rp_rule *rule, const char *what, rp_ints dimensions) {
  for (int i = 1; i < dimensions.count; i++)
    RP_REQUIRE(rule, dimensions.at[i - 1] < dimensions.at[i], "%s must be in increasing order",
               what);
  return RP_OK;
}

static rp_status check_indices(const rp_rule *rule, const attribute_names *names, int index) {
  const rp_indexing *attr = &rule->instr->attr.indexing;
  const rp_shape *operand = rp_operand(rule, 0), *indices = rp_operand(rule, index);
  int64_t vector = attr->index_vector_dim;
  RP_TRY(rp_need_kind(rule, index, RP_INTEGERS));
  RP_REQUIRE(rule, vector >= 0 && vector <= indices->count,
             "index_vector_dim %" PRId64 " is out of range for %s", vector, RP_SPELL(indices));
  int64_t length = vector < indices->count ? indices->dims[vector] : 1;
  RP_REQUIRE(rule, attr->index_map.count == length,
             "%s has %d entries, but each index has %" PRId64, names->map, attr->index_map.count,
             length);

  uint64_t of_operand = 0, of_indices = vector < indices->count ? (uint64_t)1 << vector : 0;
  RP_TRY(rp_need_dimensions(rule, names->map, attr->index_map, operand->count, &of_operand));
  RP_TRY(rp_need_dimensions(rule, names->operand_batching, attr->operand_batching, operand->count,
                            &of_operand));
  RP_TRY(rp_need_dimensions(rule, names->indices_batching, attr->indices_batching, indices->count,
                            &of_indices));
  RP_TRY(rp_need_count(rule, names->indices_batching, attr->indices_batching.count,
                       attr->operand_batching.count));
  for (int i = 0; i < attr->operand_batching.count; i++)
    RP_REQUIRE(rule,
               operand->dims[attr->operand_batching.at[i]] ==
                   indices->dims[attr->indices_batching.at[i]],
               "the batching dimensions of %s and %s differ in size", RP_SPELL(operand),
               RP_SPELL(indices));
  return RP_OK;
}

static rp_status correspond(const rp_rule *rule, const attribute_names *names, int index,
                            correspondence *out) {
  const rp_indexing *attr = &rule->instr->attr.indexing;
  int operand_rank = rp_operand(rule, 0)->count, indices_rank = rp_operand(rule, index)->count;
  RP_TRY(check_indices(rule, names, index));
  RP_TRY(rp_need_dimensions(rule, names->collapsed, attr->collapsed_dims, operand_rank,
                            &out->dropped));
  RP_TRY(rp_need_dimensions(rule, names->operand_batching, attr->operand_batching, operand_rank,
                            &out->dropped));
  RP_TRY(check_sorted(rule, names->collapsed, attr->collapsed_dims));
  RP_TRY(rp_need_count(rule, names->window, attr->window_dims.count,
                       operand_rank - __builtin_popcountll(out->dropped)));
  out->rank = attr->window_dims.count + indices_rank - (attr->index_vector_dim < indices_rank);
  if (out->rank > RP_MAX_RANK)
    return rp_fail(rule->env, RP_LIMIT, "rank %d is past the limit of %d", out->rank, RP_MAX_RANK);
  RP_TRY(rp_need_dimensions(rule, names->window, attr->window_dims, out->rank, &out->window));
  RP_TRY(check_sorted(rule, names->window, attr->window_dims));

  for (int d = 0, along_operand = 0, along_indices = 0; d < out->rank; d++) {
    if (rp_has_bit(out->window, d)) {
      while (rp_has_bit(out->dropped, along_operand)) along_operand++;
      out->source[d] = along_operand++;
    } else {
      along_indices += along_indices == attr->index_vector_dim;
      out->source[d] = along_indices++;
    }
  }
  return RP_OK;
}

rp_status rp_rule_gather(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  rp_ints sizes = rule->instr->attr.indexing.slice_sizes;
  correspondence map = {0};
  RP_TRY(correspond(rule, &gather_names, 1, &map));
  RP_TRY(rp_need_count(rule, "slice_sizes", sizes.count, operand->count));

  rp_extents extents = {0};
  bool empty = false;
  for (int d = 0; d < map.rank; d++) {
    int source = map.source[d];
    if (!rp_has_bit(map.window, d))
      rp_extents_take(&extents, rp_operand(rule, 1), source);
    else if (sizes.at[source] == operand->dims[source])
      rp_extents_take(&extents, operand, source);
    else
      rp_extents_add(&extents, sizes.at[source], false);
    empty |= extents.at[d] == 0;
  }
  for (int d = 0; d < operand->count; d++) {
    RP_REQUIRE(rule, sizes.at[d] >= 0 && sizes.at[d] <= operand->dims[d],
               "the slice size %" PRId64 " is out of range for dimension %d of %s", sizes.at[d], d,
               RP_SPELL(operand));
    bool may_be_zero = empty || rp_shape_elements(operand) == 0;
    RP_REQUIRE(rule,
               !rp_has_bit(map.dropped, d) || sizes.at[d] == 1 || (!sizes.at[d] && may_be_zero),
               "dimension %d is collapsed or batching, so its slice size must be 1", d);
  }
  return rp_yield(rule, rp_extents_shape(rule, &extents, operand->type));
}

static rp_status check_updates(const rp_rule *rule, const correspondence *map, int count) {
  const rp_shape *operand = rp_operand(rule, 0), *indices = rp_operand(rule, count);
  const rp_shape *updates = rp_operand(rule, count + 1);
  RP_REQUIRE(rule, updates->count == map->rank, "the updates are %s, but must have rank %d",
             RP_SPELL(updates), map->rank);
  for (int d = 0; d < map->rank; d++) {
    int source = map->source[d];
    if (rp_has_bit(map->window, d))
      RP_REQUIRE(rule, updates->dims[d] <= operand->dims[source],
                 "dimension %d of the updates %s does not fit in dimension %d of %s", d,
                 RP_SPELL(updates), source, RP_SPELL(operand));
    else
      RP_REQUIRE(rule, updates->dims[d] == indices->dims[source],
                 "dimension %d of the updates %s and dimension %d of the indices %s differ in size",
                 d, RP_SPELL(updates), source, RP_SPELL(indices));
  }
  return RP_OK;
}

rp_status rp_rule_scatter(const rp_rule *rule) {
  int count = rule->instr->operand_count / 2;
  RP_REQUIRE(rule, count > 0 && rule->instr->operand_count % 2 == 1,
             "it takes arrays, their indices, and updates for each array");
  correspondence map = {0};
  RP_TRY(correspond(rule, &scatter_names, count, &map));
  RP_TRY(check_updates(rule, &map, count));
  const rp_type *types;
  RP_TRY(rp_need_reducer(rule, 0, count + 1, 0, count, &types));
  rp_shape *results = rp_operand_shapes(rule);
  for (int i = 0; i < count; i++) {
    RP_TRY(rp_need_dims_of(rule, i, 0));
    RP_TRY(rp_need_dims_of(rule, count + 1 + i, count + 1));
    results[i] = rp_retyped(&results[i], results[i].type);
  }
  return rp_yield_results(rule, results, count);
}
