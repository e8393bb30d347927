/* Batch norms, computed in f32 or wider, with the variance taken about the mean. */
#include "runtime/expand/expansions.h"

typedef struct {
  rp_emitter *e;
  const rp_instr *instr;
  rp_type type;
  int64_t feature;
  rp_instr *operands[5];
} norm;

static rp_instr *spread(const norm *n, rp_instr *per_feature) {
  return rp_emit_broadcast(n->e, per_feature, rp_dims(&n->operands[0]->shape),
                           RP_LIST_OF(n->feature));
}

static rp_instr *sum(const norm *n, rp_instr *x) {
  rp_ints others = rp_emit_sequence(n->e, 0, x->shape.count, n->feature);
  return rp_emit_reduce(n->e, RP_OP_ADD, x, rp_emit_real(n->e, n->type, 0), others);
}

static rp_instr *elements_per_feature(const norm *n) {
  rp_emitter *e = n->e;
  rp_instr *x = n->operands[0];
  double fixed = 1;
  for (int d = 0; d < x->shape.count; d++)
    if (d != n->feature && !(x->shape.dynamic >> d & 1)) fixed *= (double)x->shape.dims[d];
  rp_instr *count = rp_emit_real(e, n->type, fixed);
  for (int d = 0; d < x->shape.count; d++) {
    if (d == n->feature || !(x->shape.dynamic >> d & 1)) continue;
    rp_instr *size = rp_emit(
        e,
        &(rp_instr){.op = RP_OP_GET_DIMENSION_SIZE, RP_OPERANDS(x), .dimensions = RP_LIST_OF(d)});
    count = RP_EMIT(e, MULTIPLY, count, rp_emit_convert(e, size, n->type));
  }
  return count;
}

static rp_instr *inverse_deviation(const norm *n, rp_instr *variance) {
  rp_instr *epsilon = rp_emit_real(n->e, n->type, n->instr->attr.batch_norm.epsilon);
  return RP_EMIT(n->e, RSQRT, RP_EMIT(n->e, ADD, variance, epsilon));
}

static rp_instr *center(const norm *n, rp_instr *mean) {
  return RP_EMIT(n->e, SUBTRACT, n->operands[0], spread(n, mean));
}

static rp_instr *normalize(const norm *n, rp_instr *centered, rp_instr *variance) {
  rp_instr *scale = n->operands[1], *offset = n->operands[2];
  rp_instr *gain = RP_EMIT(n->e, MULTIPLY, scale, inverse_deviation(n, variance));
  rp_instr *scaled = RP_EMIT(n->e, MULTIPLY, centered, spread(n, gain));
  return RP_EMIT(n->e, ADD, scaled, spread(n, offset));
}

static rp_instr *three_results(const norm *n, rp_instr **results) {
  for (int i = 0; i < 3; i++)
    results[i] = rp_emit_convert(n->e, results[i], n->instr->shape.elements[i].type);
  return rp_emit_tuple(n->e, results, 3);
}

static rp_instr *training(const norm *n) {
  rp_emitter *e = n->e;
  rp_instr *count = elements_per_feature(n);
  rp_instr *mean = RP_EMIT(e, DIVIDE, sum(n, n->operands[0]), count);
  rp_instr *centered = center(n, mean);
  rp_instr *variance = RP_EMIT(e, DIVIDE, sum(n, RP_EMIT(e, MULTIPLY, centered, centered)), count);
  return three_results(n, (rp_instr *[]){normalize(n, centered, variance), mean, variance});
}

/* With z the normalized input, dx = scale / deviation * (dy - mean(dy) - z * mean(dy * z)). */
static rp_instr *gradient(const norm *n) {
  rp_emitter *e = n->e;
  rp_instr *scale = n->operands[1], *dy = n->operands[4];
  rp_instr *count = elements_per_feature(n);
  rp_instr *centered = center(n, n->operands[2]);
  rp_instr *inverse = inverse_deviation(n, n->operands[3]);
  rp_instr *z = RP_EMIT(e, MULTIPLY, centered, spread(n, inverse));
  rp_instr *d_offset = sum(n, dy);
  rp_instr *d_scale = sum(n, RP_EMIT(e, MULTIPLY, dy, z));
  rp_instr *along_z = RP_EMIT(e, MULTIPLY, z, spread(n, RP_EMIT(e, DIVIDE, d_scale, count)));
  rp_instr *varying = RP_EMIT(e, SUBTRACT, dy, spread(n, RP_EMIT(e, DIVIDE, d_offset, count)));
  rp_instr *rest = RP_EMIT(e, SUBTRACT, varying, along_z);
  rp_instr *dx = RP_EMIT(e, MULTIPLY, rest, spread(n, RP_EMIT(e, MULTIPLY, scale, inverse)));
  return three_results(n, (rp_instr *[]){dx, d_scale, d_offset});
}

rp_instr *rp_expand_batch_norm(rp_emitter *e, const rp_instr *instr) {
  norm n = {
      .e = e, .instr = instr, .type = RP_TYPE_F32, .feature = instr->attr.batch_norm.feature_index};
  for (int i = 0; i < instr->operand_count; i++)
    if (instr->operands[i]->shape.type == RP_TYPE_F64) n.type = RP_TYPE_F64;
  for (int i = 0; i < instr->operand_count; i++)
    n.operands[i] = rp_emit_convert(e, instr->operands[i], n.type);
  if (instr->op == RP_OP_BATCH_NORM_TRAINING) return training(&n);
  if (instr->op == RP_OP_BATCH_NORM_GRAD) return gradient(&n);
  return normalize(&n, center(&n, n.operands[3]), n.operands[4]);
}
