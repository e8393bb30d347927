/* Common subexpressions. */
#include <string.h>

#include "codec/base/map.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/patterns.h"

enum { MOST_CONSTANT_BYTES = 64 };

typedef RP_LIST(int64_t) words;

static void add_ints(rp_arena *arena, words *key, rp_ints ints) {
  RP_PUSH(arena, *key, ints.count);
  for (int i = 0; i < ints.count; i++) RP_PUSH(arena, *key, ints.at[i]);
}

static void add_bytes(rp_arena *arena, words *key, const void *data, size_t size) {
  for (size_t at = 0; at < size; at += sizeof(int64_t)) {
    int64_t word = 0;
    memcpy(&word, (const char *)data + at, RP_MIN(sizeof word, size - at));
    RP_PUSH(arena, *key, word);
  }
}

/* Two reducers are alike if both are the same one op. */
static int64_t reducer_key(const rp_computation *reducer) {
  const rp_instr *combiner = rp_combiner_of(reducer);
  return combiner ? combiner->op : (intptr_t)reducer;
}

/* Adds the attributes, or returns false for an op that is never merged. */
static bool add_attributes(rp_arena *arena, words *key, const rp_instr *instr) {
  const rp_attributes *attr = &instr->attr;
  switch (instr->op) {
  case RP_OP_BITCAST_CONVERT:
  case RP_OP_BROADCAST:
  case RP_OP_CONCATENATE:
  case RP_OP_DYNAMIC_SLICE:
  case RP_OP_IOTA:
  case RP_OP_RESHAPE:
  case RP_OP_REVERSE:
  case RP_OP_TRANSPOSE: return true;
  case RP_OP_GET_TUPLE_ELEMENT: RP_PUSH(arena, *key, attr->tuple_index); return true;
  case RP_OP_COMPARE: add_bytes(arena, key, &attr->compare, sizeof attr->compare); return true;
  case RP_OP_REDUCE_PRECISION:
    add_bytes(arena, key, &attr->reduce_precision, sizeof attr->reduce_precision);
    return true;
  case RP_OP_SLICE:
    add_bytes(arena, key, attr->slice.at, attr->slice.count * sizeof *attr->slice.at);
    return true;
  case RP_OP_PAD:
    add_bytes(arena, key, attr->pad.at, attr->pad.count * sizeof *attr->pad.at);
    return true;
  case RP_OP_REDUCE:
    RP_PUSH(arena, *key, reducer_key(instr->callees[0]));
    return !rp_has_effect(instr);
  case RP_OP_DOT:
    add_ints(arena, key, attr->dot.lhs_contracting);
    add_ints(arena, key, attr->dot.rhs_contracting);
    add_ints(arena, key, attr->dot.lhs_batch);
    add_ints(arena, key, attr->dot.rhs_batch);
    RP_PUSH(arena, *key, attr->dot.precision.algorithm);
    return true;
  case RP_OP_CONSTANT:
    if (rp_shape_bytes(&instr->shape) > MOST_CONSTANT_BYTES)
      RP_PUSH(arena, *key, (intptr_t)attr->data);
    else
      add_bytes(arena, key, attr->data, rp_shape_bytes(&instr->shape));
    return true;
  default: return rp_op_is_elementwise(instr->op);
  }
}

typedef struct {
  rp_map known;
  words key;
} merger;

static rp_instr *merge(rp_graph *g, const rp_instr *instr, rp_instr **operands, void *context) {
  merger *m = context;
  m->key.count = 0;
  if (!rp_is_array(&instr->shape)) return NULL;
  add_ints(g->arena, &m->key,
           (rp_ints){(int64_t[]){instr->op, instr->shape.type, instr->operand_count}, 3});
  add_ints(g->arena, &m->key, rp_dims(&instr->shape));
  add_ints(g->arena, &m->key, instr->dimensions);
  for (int k = 0; k < instr->operand_count; k++) RP_PUSH(g->arena, m->key, operands[k]->index);
  if (!add_attributes(g->arena, &m->key, instr)) return NULL;
  void **same = rp_map_slot(&m->known, g->arena, m->key.at, m->key.count * sizeof *m->key.at);
  if (!*same) *same = rp_make_like(g, instr, operands);
  return *same;
}

void rp_merge_common(rp_arena *arena, rp_computation *computation) {
  rp_rewrite(arena, computation, merge, &(merger){0});
}
