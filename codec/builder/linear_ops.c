/* The builder's products, factorizations, FFTs and batch norms. */
#include <string.h>

#include "codec/builder/builder.h"

static void set_result_type(rp_draft *draft, rp_type type) {
  if (type != RP_TYPE_INVALID) rp_draft_array_shape(draft, type, RP_NO_INTS);
}

static void set_dot(rp_draft *draft, rp_node_list operands, const rp_dot_spec *spec, rp_type type) {
  rp_draft_operands(draft, operands);
  set_result_type(draft, type);
  rp_dot_spec matrix_product = {.lhs_contracting = RP_INTS(rp_draft_rank(draft) - 1),
                                .rhs_contracting = RP_INTS(0)};
  if (!spec) spec = &matrix_product;
  draft->model.attr.dot = (rp_dot){.lhs_contracting = rp_draft_ints(draft, spec->lhs_contracting),
                                   .rhs_contracting = rp_draft_ints(draft, spec->rhs_contracting),
                                   .lhs_batch = rp_draft_ints(draft, spec->lhs_batch),
                                   .rhs_batch = rp_draft_ints(draft, spec->rhs_batch)};
}

rp_node *rp_build_dot(rp_builder *b, rp_node *lhs, rp_node *rhs, const rp_dot_spec *spec,
                      rp_type type) {
  rp_draft draft = RP_DRAFT(b, DOT);
  set_dot(&draft, RP_NODES(lhs, rhs), spec, type);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_ragged_dot(rp_builder *b, rp_node *lhs, rp_node *rhs, rp_node *group_sizes,
                             const rp_dot_spec *spec, int64_t lhs_ragged, rp_int_list rhs_group,
                             rp_type type) {
  rp_draft draft = RP_DRAFT(b, RAGGED_DOT);
  set_dot(&draft, RP_NODES(lhs, rhs, group_sizes), spec, type);
  draft.model.attr.dot.lhs_ragged = rp_draft_int(&draft, lhs_ragged);
  draft.model.attr.dot.rhs_group = rp_draft_ints(&draft, rhs_group);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_scaled_dot(rp_builder *b, rp_node *lhs, rp_node *rhs, rp_node *lhs_scale,
                             rp_node *rhs_scale, const rp_dot_spec *spec, rp_type type) {
  rp_draft draft = RP_DRAFT(b, SCALED_DOT);
  set_dot(&draft, RP_NODES(lhs, rhs, lhs_scale, rhs_scale), spec, type);
  return rp_draft_commit(&draft);
}

/* Where a label stands among the `rank` at `text`; -1, which the rule refuses, if nowhere. */
static int64_t place(const char *text, int rank, int label) {
  const char *found = memchr(text, label, (size_t)rank);
  return found ? found - text : -1;
}

static rp_ints spatial_places(rp_draft *draft, const char *text, int rank) {
  int64_t places[10];
  for (int i = 0; i < rank - 2; i++) places[i] = place(text, rank, '0' + i);
  return rp_draft_ints(draft, (rp_int_list){places, (size_t)rank - 2});
}

static void set_labels(rp_draft *draft, const char *labels, int rank) {
  if (!labels) labels = "";
  if (!rp_draft_require(draft,
                        rank >= 2 && rank <= 12 && strlen(labels) == 3 * (size_t)rank + 3 &&
                            labels[rank] == '_' && memcmp(labels + 2 * rank + 1, "->", 2) == 0,
                        "\"%s\" is not like \"b01f_01io->b01f\" with %d labels in each part",
                        labels, rank))
    return;
  const char *kernel = labels + rank + 1, *output = kernel + rank + 2;
  draft->model.attr.convolution =
      (rp_convolution){.input_batch = place(labels, rank, 'b'),
                       .input_feature = place(labels, rank, 'f'),
                       .kernel_input = place(kernel, rank, 'i'),
                       .kernel_output = place(kernel, rank, 'o'),
                       .output_batch = place(output, rank, 'b'),
                       .output_feature = place(output, rank, 'f'),
                       .input_spatial = spatial_places(draft, labels, rank),
                       .kernel_spatial = spatial_places(draft, kernel, rank),
                       .output_spatial = spatial_places(draft, output, rank)};
}

rp_node *rp_build_convolution(rp_builder *b, rp_node *input, rp_node *kernel, const char *labels,
                              const rp_window_spec *window, int64_t feature_groups,
                              int64_t batch_groups, rp_type type) {
  rp_draft draft = RP_DRAFT(b, CONVOLUTION);
  rp_convolution *conv = &draft.model.attr.convolution;
  rp_draft_operands(&draft, RP_NODES(input, kernel));
  set_result_type(&draft, type);
  set_labels(&draft, labels, rp_draft_rank(&draft));
  int count = conv->kernel_spatial.count;
  rp_window_dim *dims = rp_draft_window(&draft, window, count);
  if (!rp_draft_ok(&draft)) return NULL;
  const rp_shape *weights = rp_node_shape(kernel);
  for (int i = 0; i < count && !(window && window->size.count); i++) {
    int64_t d = conv->kernel_spatial.at[i];
    if (rp_is_array(weights) && d >= 0 && d < weights->count) dims[i].size = weights->dims[d];
  }
  conv->window = (rp_window){dims, count};
  conv->feature_groups = feature_groups;
  conv->batch_groups = batch_groups;
  return rp_draft_commit(&draft);
}

rp_node *rp_build_fft(rp_builder *b, const char *kind, rp_node *x, rp_int_list lengths) {
  rp_draft draft = RP_DRAFT(b, FFT);
  draft.model.attr.fft.type = rp_draft_choice(&draft, kind, "FFT, IFFT, RFFT, IRFFT");
  draft.model.attr.fft.lengths = rp_draft_ints(&draft, lengths);
  rp_draft_operand(&draft, x);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_cholesky(rp_builder *b, rp_node *a, bool lower) {
  rp_draft draft = RP_DRAFT(b, CHOLESKY);
  rp_draft_operand(&draft, a);
  draft.model.attr.triangular.lower = lower;
  return rp_draft_commit(&draft);
}

rp_node *rp_build_triangular_solve(rp_builder *b, rp_node *a, rp_node *rhs, bool left_side,
                                   bool lower, bool unit_diagonal, const char *transpose) {
  rp_draft draft = RP_DRAFT(b, TRIANGULAR_SOLVE);
  rp_draft_operands(&draft, RP_NODES(a, rhs));
  draft.model.attr.triangular.left_side = left_side;
  draft.model.attr.triangular.lower = lower;
  draft.model.attr.triangular.unit_diagonal = unit_diagonal;
  draft.model.attr.triangular.transpose_a =
      RP_NO_TRANSPOSE + rp_draft_choice(&draft, transpose, "NO_TRANSPOSE, TRANSPOSE, ADJOINT");
  return rp_draft_commit(&draft);
}

rp_node *rp_build_batch_norm(rp_builder *b, const char *opcode, rp_node_list operands,
                             float epsilon, int64_t feature_index) {
  rp_draft draft = RP_DRAFT(b, UNKNOWN);
  rp_draft_choice(&draft, opcode, "batch-norm-training, batch-norm-inference, batch-norm-grad");
  rp_draft_opcode(&draft, opcode);
  rp_draft_operands(&draft, operands);
  draft.model.attr.batch_norm.epsilon = epsilon;
  draft.model.attr.batch_norm.feature_index = feature_index;
  return rp_draft_commit(&draft);
}
