/* Rules of the matrix factorizations, FFTs, batch norms and random numbers. */
#include "codec/value/element.h"
#include "codec/verify/rule.h"

static rp_status check_square(const rp_rule *rule) {
  const rp_shape *a = rp_operand(rule, 0);
  RP_TRY(rp_need_kind(rule, 0, RP_INEXACT));
  RP_REQUIRE(rule, a->count >= 2 && a->dims[a->count - 1] == a->dims[a->count - 2],
             "operand 0 is %s, but must hold square matrices", RP_SPELL(a));
  return RP_OK;
}

rp_status rp_rule_cholesky(const rp_rule *rule) {
  RP_TRY(check_square(rule));
  return rp_yield(rule, rp_retyped(rp_operand(rule, 0), rp_operand(rule, 0)->type));
}

rp_status rp_rule_triangular_solve(const rp_rule *rule) {
  const rp_shape *a = rp_operand(rule, 0), *b = rp_operand(rule, 1);
  rp_transpose transpose = rule->instr->attr.triangular.transpose_a;
  RP_TRY(check_square(rule));
  RP_REQUIRE(rule, transpose >= RP_NO_TRANSPOSE && transpose <= RP_ADJOINT,
             "transpose_a is not valid");
  int free = a->count - (rule->instr->attr.triangular.left_side ? 1 : 2);
  bool agree = a->type == b->type && a->count == b->count;
  for (int d = 0; agree && d < a->count; d++) agree = d == free || a->dims[d] == b->dims[d];
  RP_REQUIRE(rule, agree, "the right-hand side %s does not suit the matrices %s", RP_SPELL(b),
             RP_SPELL(a));
  return rp_yield(rule, rp_retyped(b, b->type));
}

/* The bins that a real signal's spectrum needs. */
static int64_t half_spectrum(int64_t length) { return length ? length / 2 + 1 : 0; }

rp_status rp_rule_fft(const rp_rule *rule) {
  const rp_shape *operand = rp_operand(rule, 0);
  rp_fft_type kind = rule->instr->attr.fft.type;
  rp_ints lengths = rule->instr->attr.fft.lengths;
  RP_REQUIRE(rule, (unsigned)kind <= RP_IRFFT, "fft_type is not valid");
  RP_REQUIRE(rule, lengths.count >= 1 && lengths.count <= RP_MIN(operand->count, 3),
             "fft_length has %d entries, but must have 1 to 3, and no more than the rank of %s",
             lengths.count, RP_SPELL(operand));
  rp_type type = operand->type;
  if (kind == RP_RFFT)
    RP_REQUIRE(rule, type == RP_TYPE_F32 || type == RP_TYPE_F64,
               "operand 0 is %s, but must have type f32 or f64", RP_SPELL(operand));
  else
    RP_TRY(rp_need_kind(rule, 0, RP_COMPLEXES));

  int first = operand->count - lengths.count, last = operand->count - 1;
  for (int d = first; d <= last; d++) {
    int64_t length = lengths.at[d - first], size = operand->dims[d];
    bool halved = kind == RP_IRFFT && d == last;
    RP_REQUIRE(rule,
               length >= 0 && (halved ? size == half_spectrum(length) || size == length / 2 + 1
                                      : size == length),
               "fft_length %" PRId64 " does not suit dimension %d of %s", length, d,
               RP_SPELL(operand));
  }
  rp_extents extents = rp_extents_of(operand);
  if (kind == RP_RFFT) {
    extents.at[last] = half_spectrum(operand->dims[last]);
    type = type == RP_TYPE_F32 ? RP_TYPE_C64 : RP_TYPE_C128;
  } else if (kind == RP_IRFFT) {
    extents.at[last] = lengths.at[lengths.count - 1];
    type = rp_type_part(type);
  }
  return rp_yield(rule, rp_extents_shape(rule, &extents, type));
}

rp_status rp_rule_batch_norm(const rp_rule *rule) {
  const rp_instr *instr = rule->instr;
  const rp_shape *operand = rp_operand(rule, 0);
  rp_ints feature = {&instr->attr.batch_norm.feature_index, 1};
  RP_TRY(rp_need_dimensions(rule, "feature_index", feature, operand->count, &(uint64_t){0}));
  rp_extents extents = {0};
  rp_extents_take(&extents, operand, feature.at[0]);
  rp_shape whole = rp_retyped(operand, operand->type);
  rp_shape per_feature = rp_extents_shape(rule, &extents, operand->type);
  for (int i = 0; i < instr->operand_count; i++) {
    bool full = i == 0 || (instr->op == RP_OP_BATCH_NORM_GRAD && i == 4);
    rp_shape wanted = rp_retyped(full ? &whole : &per_feature, rp_operand(rule, i)->type);
    RP_TRY(rp_need_kind(rule, i, RP_FLOATS));
    RP_TRY(rp_need_shape(rule, i, &wanted));
  }
  return rp_yield_results(rule, (rp_shape[]){whole, per_feature, per_feature},
                          instr->op == RP_OP_BATCH_NORM_INFERENCE ? 1 : 3);
}

rp_status rp_rule_rng(const rp_rule *rule) {
  rp_rng_distribution distribution = rule->instr->attr.distribution;
  RP_REQUIRE(rule, distribution == RP_RNG_UNIFORM || distribution == RP_RNG_NORMAL,
             "the distribution is not valid");
  RP_TRY(rp_need_count(rule, "operands", rule->instr->operand_count, 2));
  RP_TRY(rp_need_declared_array(
      rule, distribution == RP_RNG_NORMAL ? RP_FLOATS : RP_PREDS | RP_INTEGERS | RP_FLOATS));
  rp_shape scalar = rp_scalar_shape(rule->instr->shape.type);
  RP_TRY(rp_need_shape(rule, 0, &scalar));
  RP_TRY(rp_need_shape(rule, 1, &scalar));
  return rp_yield(rule, rule->instr->shape);
}

rp_status rp_rule_rng_bit_generator(const rp_rule *rule) {
  const rp_shape *state = rp_operand(rule, 0), *declared = &rule->instr->shape;
  RP_REQUIRE(rule, (unsigned)rule->instr->attr.rng_algorithm <= RP_RNG_PHILOX,
             "the algorithm is not valid");
  RP_REQUIRE(rule,
             state->type == RP_TYPE_U64 && state->count == 1 &&
                 (state->dims[0] == 2 || state->dims[0] == 3),
             "the state is %s, but must be u64[2] or u64[3]", RP_SPELL(state));
  RP_REQUIRE(rule,
             declared->type == RP_TYPE_TUPLE && declared->count == 2 &&
                 rp_type_in(declared->elements[1].type, RP_INTEGERS | RP_FLOATS),
             "its result must be a tuple of the new state and an array of integers or floats");
  return rp_yield_tuple(rule, (rp_shape[]){*state, declared->elements[1]}, 2);
}

rp_status rp_rule_rng_state(const rp_rule *rule) {
  static const int64_t words[] = {2};
  return rp_yield(rule, (rp_shape){.type = RP_TYPE_U64, .count = 1, .dims = words});
}
