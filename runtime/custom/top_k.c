/* TopK and ApproxTopK, by way of the kernels of topk and sort. */
#include "runtime/custom/sequence.h"

/* Whether `part` has the dimensions of `whole`, but for `size` in dimension `dim`. */
static bool is_cut_from(const rp_shape *part, const rp_shape *whole, int64_t dim, int64_t size) {
  if (part->count != whole->count || size > whole->dims[dim]) return false;
  for (int d = 0; d < whole->count; d++)
    if (part->dims[d] != (d == dim ? size : whole->dims[d])) return false;
  return true;
}

void rp_setup_top_k(rp_setup *setup) {
  if (!rp_require(setup, setup->operand_count == 1 && setup->result_count == 2,
                  "it takes one array and gives two"))
    return;
  const rp_shape *input = &setup->arrays[0], *values = input + 1, *indices = input + 2;
  int last = input->count - 1;
  int64_t k = values->count ? values->dims[values->count - 1] : 0;
  bool fits = last >= 0 && is_cut_from(values, input, last, k) &&
              is_cut_from(indices, input, last, k) && values->type == input->type &&
              indices->type == RP_TYPE_S32 && input->dims[last] <= INT32_MAX &&
              rp_type_kind_of(input->type) != RP_KIND_COMPLEX;
  if (!rp_require(setup, fits, "%s and %s are not the top of %s and its indices",
                  rp_shape_brief(values).text, rp_shape_brief(indices).text,
                  rp_shape_brief(input).text))
    return;
  rp_sequence sequence = {.setup = setup};
  rp_place places[3];
  places[0] = rp_sequence_operand(&sequence, 0);
  for (int i = 1; i < 3; i++) places[i] = rp_sequence_room(&sequence, &setup->arrays[i]);
  rp_sequence_add(&sequence,
                  (rp_instr){.op = RP_OP_TOPK, .operand_count = 1, .attr.topk = {k, true}}, places,
                  2);
  for (int i = 0; i < 2; i++) rp_sequence_result(&sequence, i, places[i + 1]);
  rp_sequence_finish(&sequence);
}

static bool is_scalar_of(const rp_shape *shape, rp_type type) {
  return shape->type == type && shape->count == 0;
}

/* Whether the call has one callee, which takes two elements of each input and gives a pred. */
static bool has_comparator(const rp_setup *setup) {
  if (setup->instr->callee_count != 1) return false;
  const rp_computation *callee = setup->instr->callees[0];
  if (callee->parameters.count != 2 * setup->result_count) return false;
  for (int i = 0; i < callee->parameters.count; i++)
    if (!is_scalar_of(&callee->parameters.at[i]->shape, setup->arrays[i / 2].type)) return false;
  return callee->root->operand_count == 1 &&
         is_scalar_of(&callee->root->operands[0]->shape, RP_TYPE_PRED);
}

static bool check_approx_top_k(rp_setup *setup, int64_t dim) {
  int count = setup->result_count;
  if (!rp_require(setup, count > 0 && setup->operand_count == 2 * count,
                  "it takes an array and an initial value for each result"))
    return false;
  const rp_shape *inputs = setup->arrays, *results = inputs + 2 * count;
  if (!rp_require(setup, dim >= 0 && dim < inputs->count && dim < results->count,
                  "reduction_dim is out of range"))
    return false;
  for (int i = 0; i < count; i++)
    rp_require(setup,
               rp_ints_equal(rp_dims(&inputs[i]), rp_dims(inputs)) &&
                   results[i].type == inputs[i].type &&
                   is_cut_from(&results[i], inputs, dim, results->dims[dim]),
               "result %d, %s, is not the top of %s", i, rp_shape_brief(&results[i]).text,
               rp_shape_brief(&inputs[i]).text);
  return rp_require(setup, has_comparator(setup),
                    "it needs a comparator of its operands' elements");
}

void rp_setup_approx_top_k(rp_setup *setup) {
  rp_arena *arena = setup->selector->arena;
  int64_t *dim = RP_NEW(arena, int64_t, 1);
  *dim = rp_integer_attribute(setup, "reduction_dim");
  if (!check_approx_top_k(setup, *dim)) return;

  int count = setup->result_count;
  rp_sequence sequence = {.setup = setup};
  rp_place *places = RP_NEW(arena, rp_place, 2 * count);
  for (int i = 0; i < count; i++) {
    places[i] = rp_sequence_operand(&sequence, i);
    places[count + i] = rp_sequence_room(&sequence, &setup->arrays[i]);
  }
  rp_instr sort = {.op = RP_OP_SORT,
                   .operand_count = count,
                   .callees = setup->instr->callees,
                   .callee_count = 1,
                   .dimensions = {dim, 1},
                   .attr.is_stable = true};
  rp_sequence_add(&sequence, sort, places, count);

  const rp_shape *results = setup->arrays + setup->operand_count;
  rp_slice_dim *bounds = RP_NEW(arena, rp_slice_dim, results->count);
  for (int d = 0; d < results->count; d++) bounds[d] = (rp_slice_dim){0, results->dims[d], 1};
  rp_instr slice = {.op = RP_OP_SLICE, .operand_count = 1, .attr.slice = {bounds, results->count}};
  for (int i = 0; i < count; i++) {
    rp_place top = rp_sequence_room(&sequence, &results[i]);
    rp_sequence_add(&sequence, slice, (rp_place[]){places[count + i], top}, 1);
    rp_sequence_result(&sequence, i, top);
  }
  rp_sequence_finish(&sequence);
}
