/* Turns the dimension numbers of dots and convolutions into axes and strides. */
#include "runtime/select/product.h"

typedef struct {
  int64_t a[RP_MAX_RANK], b[RP_MAX_RANK], c[RP_MAX_RANK];
} strides;

static bool is_free(rp_ints batch, rp_ints contracting, int dim) {
  return rp_ints_find(batch, dim) < 0 && rp_ints_find(contracting, dim) < 0;
}

static void describe_dot(const rp_instr *instr, const strides *by, rp_product_form *out) {
  const rp_dot *dot = &instr->attr.dot;
  const rp_shape *lhs = &instr->operands[0]->shape, *rhs = &instr->operands[1]->shape;
  const int64_t *c = by->c;
  for (int i = 0; i < dot->lhs_batch.count; i++) {
    int64_t left = dot->lhs_batch.at[i], right = dot->rhs_batch.at[i];
    rp_add_axis(&out->result, lhs->dims[left], by->a[left], by->b[right], *c++);
  }
  for (int d = 0; d < lhs->count; d++)
    if (is_free(dot->lhs_batch, dot->lhs_contracting, d))
      rp_add_axis(&out->result, lhs->dims[d], by->a[d], 0, *c++);
  for (int d = 0; d < rhs->count; d++)
    if (is_free(dot->rhs_batch, dot->rhs_contracting, d))
      rp_add_axis(&out->result, rhs->dims[d], 0, by->b[d], *c++);
  for (int i = 0; i < dot->lhs_contracting.count; i++) {
    int64_t left = dot->lhs_contracting.at[i], right = dot->rhs_contracting.at[i];
    rp_add_axis(&out->sum, lhs->dims[left], by->a[left], by->b[right], 0);
  }
}

/* Where tap t of window w is in a dimension of the staged input: start + w * stride + t * step. */
typedef struct {
  int64_t start, stride, step;
} placement;

/* Returns false, and leaves `dim` alone, if all the windows lie in the input as it is. */
static bool place_windows(rp_window_dim window, int64_t count, rp_staged_dim *dim, placement *at) {
  *at = (placement){0, count > 1 ? window.stride : 0, window.size > 1 ? window.window_dilation : 0};
  int64_t span = (count - 1) * at->stride + (window.size - 1) * at->step + 1;
  int64_t base_dilation = dim->source_size > 1 ? window.base_dilation : 1;
  if (base_dilation == 1 && window.low <= 0 && span - dim->source_size <= window.low) {
    at->start = -window.low;
    return false;
  }
  dim->size = span;
  dim->low = window.low;
  dim->base_dilation = base_dilation;
  /* Windows that skip more than they share are staged one after another. */
  if (count <= (span - 1) / window.size) {
    dim->size = count * window.size;
    dim->window = window.size;
    dim->stride = at->stride;
    dim->window_dilation = at->step;
    *at = (placement){0, window.size, 1};
  }
  return true;
}

/* Works out the staged input, and replaces the strides of the input by those of that. */
static rp_status stage_input(const rp_instr *instr, strides *by, placement *places,
                             rp_product_form *out, const rp_env *env) {
  const rp_convolution *conv = &instr->attr.convolution;
  const rp_shape *input = &instr->operands[0]->shape;
  for (int d = 0; d < input->count; d++)
    out->dims[d] = (rp_staged_dim){.size = input->dims[d],
                                   .source_size = input->dims[d],
                                   .source_stride = by->a[d],
                                   .base_dilation = 1};
  for (int i = 0; i < conv->window.count; i++) {
    int d = (int)conv->input_spatial.at[i];
    int64_t count = instr->shape.dims[conv->output_spatial.at[i]];
    if (place_windows(conv->window.at[i], count, &out->dims[d], &places[i]))
      out->dim_count = RP_MAX(out->dim_count, d + 1);
  }
  out->elements = out->run = 1;
  for (int d = input->count - 1; d >= 0; d--) {
    by->a[d] = out->elements;
    if (out->dims[d].size > (INT64_C(1) << 56) / out->elements)
      return rp_fail(env, RP_NO_MEMORY, "the padded input of a convolution is too large");
    out->elements *= out->dims[d].size;
    if (d >= out->dim_count) out->run = out->elements;
    if (d < out->dim_count - 1) out->lines *= out->dims[d].size;
  }
  return RP_OK;
}

static rp_status describe_convolution(const rp_instr *instr, strides *by, rp_product_form *out,
                                      const rp_env *env) {
  const rp_convolution *conv = &instr->attr.convolution;
  placement places[RP_MAX_RANK];
  RP_TRY(stage_input(instr, by, places, out, env));
  for (int i = 0; i < conv->window.count; i++) {
    rp_window_dim window = conv->window.at[i];
    int64_t a = by->a[conv->input_spatial.at[i]], b = by->b[conv->kernel_spatial.at[i]];
    int64_t dim = conv->output_spatial.at[i];
    out->origin.a += places[i].start * a;
    if (window.reversed) out->origin.b += (window.size - 1) * b;
    rp_add_axis(&out->result, instr->shape.dims[dim], places[i].stride * a, 0, by->c[dim]);
    rp_add_axis(&out->sum, window.size, places[i].step * a, window.reversed ? -b : b, 0);
  }

  /* Group g reads the g-th part of the input's features, or of its batch, and gives the g-th part
   * of the output's features. */
  int64_t groups = conv->feature_groups * conv->batch_groups;
  int64_t batch = instr->shape.dims[conv->output_batch];
  int64_t inputs = instr->operands[1]->shape.dims[conv->kernel_input];
  int64_t outputs = instr->shape.dims[conv->output_feature] / groups;
  int64_t in_batch = by->a[conv->input_batch], in_feature = by->a[conv->input_feature];
  int64_t b = by->b[conv->kernel_output], c = by->c[conv->output_feature];
  rp_add_axis(&out->result, groups, conv->batch_groups > 1 ? batch * in_batch : inputs * in_feature,
              outputs * b, outputs * c);
  rp_add_axis(&out->result, outputs, 0, b, c);
  rp_add_axis(&out->result, batch, in_batch, 0, by->c[conv->output_batch]);
  rp_add_axis(&out->sum, inputs, in_feature, by->b[conv->kernel_input], 0);
  return RP_OK;
}

rp_status rp_describe_product(const rp_instr *instr, rp_product_form *out, const rp_env *env) {
  strides by;
  rp_shape_strides(&instr->operands[0]->shape, by.a);
  rp_shape_strides(&instr->operands[1]->shape, by.b);
  rp_shape_strides(&instr->shape, by.c);
  out->lines = 1;
  out->run = out->elements = rp_shape_elements(&instr->operands[0]->shape);
  if (instr->op == RP_OP_CONVOLUTION) return describe_convolution(instr, &by, out, env);
  describe_dot(instr, &by, out);
  return RP_OK;
}
