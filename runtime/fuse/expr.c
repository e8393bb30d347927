#include "runtime/fuse/expr.h"

#include <string.h>

enum { FIXED_WORDS = 6, FEW_ARGS = 16 };

rp_expr *rp_expr_intern(rp_expr_pool *pool, rp_expr model) {
  int64_t few[FIXED_WORDS + 2 * FEW_ARGS];
  int words = FIXED_WORDS + 2 * model.count;
  int64_t *key = model.count <= FEW_ARGS ? few : RP_NEW(pool->arena, int64_t, words);
  int64_t fixed[FIXED_WORDS] = {model.kind,   model.type, (intptr_t)model.instr,
                                model.number, model.low,  model.high};
  memcpy(key, fixed, sizeof fixed);
  for (int i = 0; i < model.count; i++) {
    key[FIXED_WORDS + 2 * i] = model.args[i]->id;
    key[FIXED_WORDS + 2 * i + 1] = model.factors ? model.factors[i] : 0;
    model.loops |= model.args[i]->loops;
  }
  void **slot = rp_map_slot(&pool->known, pool->arena, key, words * sizeof *key);
  if (*slot) return *slot;
  model.id = pool->count++;
  model.args = rp_arena_copy(pool->arena, model.args, model.count, sizeof *model.args);
  if (model.factors)
    model.factors = rp_arena_copy(pool->arena, model.factors, model.count, sizeof *model.factors);
  return *slot = rp_arena_copy(pool->arena, &model, 1, sizeof model);
}

/* The terms of a sum in the making, in the order of their ids. */
typedef struct {
  rp_expr **args;
  int64_t *factors;
  int count;
} terms;

static terms make_terms(rp_expr_pool *pool, int most) {
  return (terms){RP_NEW(pool->arena, rp_expr *, most), RP_NEW(pool->arena, int64_t, most), 0};
}

static void add_term(terms *t, rp_expr *arg, int64_t factor) {
  if (factor == 0) return;
  t->args[t->count] = arg;
  t->factors[t->count++] = factor;
}

static rp_expr sum_of(terms t, int64_t number) {
  rp_expr sum = {.kind = RP_EXPR_SUM,
                 .type = RP_TYPE_S64,
                 .count = t.count,
                 .args = t.args,
                 .factors = t.factors,
                 .number = number,
                 .low = number,
                 .high = number};
  for (int i = 0; i < t.count; i++) {
    sum.low += t.factors[i] * (t.factors[i] > 0 ? t.args[i]->low : t.args[i]->high);
    sum.high += t.factors[i] * (t.factors[i] > 0 ? t.args[i]->high : t.args[i]->low);
  }
  return sum;
}

rp_expr *rp_index_number(rp_expr_pool *pool, int64_t number) {
  return rp_expr_intern(pool, sum_of((terms){0}, number));
}

static rp_expr *single_term(rp_expr_pool *pool, rp_expr model) {
  if (model.low == model.high) return rp_index_number(pool, model.low);
  model.type = RP_TYPE_S64;
  rp_expr *term = rp_expr_intern(pool, model);
  return rp_expr_intern(pool, sum_of((terms){&term, &(int64_t){1}, 1}, 0));
}

rp_expr *rp_index_variable(rp_expr_pool *pool, int number, int64_t extent) {
  return single_term(pool, (rp_expr){.kind = RP_EXPR_VARIABLE,
                                     .number = number,
                                     .high = extent - 1,
                                     .loops = UINT64_C(1) << number});
}

rp_expr *rp_index_clamp(rp_expr_pool *pool, rp_expr *element, int64_t high) {
  return single_term(
      pool,
      (rp_expr){.kind = RP_EXPR_CLAMP, .count = 1, .args = &element, .number = high, .high = high});
}

rp_expr *rp_index_add(rp_expr_pool *pool, const rp_expr *a, int64_t factor, const rp_expr *b) {
  if (b->count == 0 && b->number == 0) return (rp_expr *)a;
  terms t = a->count + b->count ? make_terms(pool, a->count + b->count) : (terms){0};
  for (int i = 0, k = 0; i < a->count || k < b->count;) {
    bool from_a = i < a->count && (k == b->count || a->args[i]->id <= b->args[k]->id);
    bool from_b = k < b->count && (i == a->count || b->args[k]->id <= a->args[i]->id);
    add_term(&t, from_a ? a->args[i] : b->args[k],
             (from_a ? a->factors[i] : 0) + (from_b ? factor * b->factors[k] : 0));
    i += from_a;
    k += from_b;
  }
  return rp_expr_intern(pool, sum_of(t, a->number + factor * b->number));
}

bool rp_index_split(rp_expr_pool *pool, const rp_expr *sum, int64_t divisor, rp_expr **quotient,
                    rp_expr **remainder) {
  terms whole = make_terms(pool, sum->count), rest = make_terms(pool, sum->count);
  for (int i = 0; i < sum->count; i++) {
    if (sum->factors[i] % divisor == 0)
      add_term(&whole, sum->args[i], sum->factors[i] / divisor);
    else
      add_term(&rest, sum->args[i], sum->factors[i]);
  }
  rp_expr part = sum_of(rest, sum->number);
  int64_t carried = part.low / divisor - (part.low % divisor < 0);
  if (part.high - carried * divisor >= divisor) return false;
  *quotient = rp_expr_intern(pool, sum_of(whole, carried));
  *remainder = rp_expr_intern(pool, sum_of(rest, sum->number - carried * divisor));
  return true;
}

void rp_index_divide(rp_expr_pool *pool, rp_expr *sum, int64_t divisor, rp_expr **quotient,
                     rp_expr **remainder) {
  if (rp_index_split(pool, sum, divisor, quotient, remainder)) return;
  rp_expr model = {.count = 1, .args = &sum, .number = divisor};
  model.kind = RP_EXPR_QUOTIENT;
  model.high = sum->high / divisor;
  *quotient = single_term(pool, model);
  model.kind = RP_EXPR_REMAINDER;
  model.high = divisor - 1;
  *remainder = single_term(pool, model);
}

int64_t rp_index_factor(const rp_expr *sum, int variable) {
  for (int i = 0; i < sum->count; i++)
    if (sum->args[i]->kind == RP_EXPR_VARIABLE && sum->args[i]->number == variable)
      return sum->factors[i];
  return 0;
}
