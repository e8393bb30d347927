/* What the shape rules of the op families share. A rule checks an instruction's attributes against
 * its operands and callees, and then sets the shape that follows from them. */
#ifndef RP_CODEC_VERIFY_RULE_H
#define RP_CODEC_VERIFY_RULE_H

#include <inttypes.h>

#include "codec/hlo/ir.h"

typedef struct {
  const rp_instr *instr;
  rp_arena *arena;
  rp_shape *out;
  const rp_env *env;
} rp_rule;

#define RP_REQUIRE(rule, condition, ...)                                                           \
  do {                                                                                             \
    if (!(condition)) return rp_fail((rule)->env, RP_INVALID, __VA_ARGS__);                        \
  } while (0)
#define RP_SPELL(shape) (rp_shape_brief(shape).text)

/* Sets of rp_type_kind. */
enum {
  RP_PREDS = 1 << RP_KIND_PRED,
  RP_SIGNED = 1 << RP_KIND_SIGNED,
  RP_UNSIGNED = 1 << RP_KIND_UNSIGNED,
  RP_FLOATS = 1 << RP_KIND_FLOAT,
  RP_COMPLEXES = 1 << RP_KIND_COMPLEX,
  RP_INTEGERS = RP_SIGNED | RP_UNSIGNED,
  RP_INEXACT = RP_FLOATS | RP_COMPLEXES,
  RP_NUMBERS = RP_INTEGERS | RP_INEXACT,
  RP_ELEMENTS = RP_PREDS | RP_NUMBERS
};
static inline bool rp_type_in(rp_type type, int kinds) {
  return kinds >> rp_type_kind_of(type) & 1;
}
/* Whether two types are the same, or both are floats. */
bool rp_types_mix(rp_type a, rp_type b);
/* The one with the greater range, or else precision. */
rp_type rp_wider_type(rp_type a, rp_type b);

static inline const rp_shape *rp_operand(const rp_rule *rule, int index) {
  return &rule->instr->operands[index]->shape;
}
static inline bool rp_has_bit(uint64_t set, int64_t bit) { return set >> bit & 1; }
static inline rp_shape rp_scalar_shape(rp_type type) { return (rp_shape){.type = type}; }
/* An array's dimensions with another type, and no layout. */
static inline rp_shape rp_retyped(const rp_shape *array, rp_type type) {
  return (rp_shape){
      .type = type, .count = array->count, .dims = array->dims, .dynamic = array->dynamic};
}

/* Dimensions being collected. Past the greatest rank they are only counted, for rp_shape_check. */
typedef struct {
  int count;
  uint64_t dynamic;
  int64_t at[RP_MAX_RANK];
} rp_extents;
void rp_extents_add(rp_extents *extents, int64_t size, bool dynamic);
void rp_extents_take(rp_extents *extents, const rp_shape *array, int64_t dimension);
rp_extents rp_extents_of(const rp_shape *array);
rp_shape rp_extents_shape(const rp_rule *rule, const rp_extents *extents, rp_type type);

/* Each of these sets the rule's result, and returns RP_OK. */
rp_status rp_yield(const rp_rule *rule, rp_shape shape);
rp_status rp_yield_tuple(const rp_rule *rule, const rp_shape *elements, int count);
/* One result is itself, and any other number a tuple. */
rp_status rp_yield_results(const rp_rule *rule, const rp_shape *results, int count);

rp_shape *rp_operand_shapes(const rp_rule *rule);
/* Checks of operand number `index`. */
RP_MUST_USE rp_status rp_need_kind(const rp_rule *rule, int index, int kinds);
RP_MUST_USE rp_status rp_need_scalar(const rp_rule *rule, int index);
RP_MUST_USE rp_status rp_need_shape(const rp_rule *rule, int index, const rp_shape *shape);
RP_MUST_USE rp_status rp_need_dims_of(const rp_rule *rule, int index, int other);
RP_MUST_USE rp_status rp_need_type_of(const rp_rule *rule, int index, int other);
/* The instruction's own shape is a valid array, or has an element type, of these kinds. */
RP_MUST_USE rp_status rp_need_declared_array(const rp_rule *rule, int kinds);
RP_MUST_USE rp_status rp_need_declared_type(const rp_rule *rule, int kinds);

RP_MUST_USE rp_status rp_need_count(const rp_rule *rule, const char *what, int count, int wanted);
/* Each is a dimension below `rank` that is not yet in *seen, and is added to it. */
RP_MUST_USE rp_status rp_need_dimensions(const rp_rule *rule, const char *what, rp_ints dimensions,
                                         int rank, uint64_t *seen);
/* The instruction's `dimensions` is a single one, below `rank`. */
RP_MUST_USE rp_status rp_need_one_dimension(const rp_rule *rule, int rank, int *dimension);
/* That many steps along a dimension, under any layout, are a distance in bytes that can be summed
 * over all dimensions without overflow. */
RP_MUST_USE rp_status rp_need_reach(const rp_rule *rule, const char *what, int64_t steps,
                                    const rp_shape *array, int64_t dimension);
#define RP_MAX_REACH ((int64_t)1 << 53)

/* Callee number `callee` takes `count` scalars of these types, give or take a float's precision. */
RP_MUST_USE rp_status rp_need_scalar_parameters(const rp_rule *rule, int callee,
                                                const rp_type *types, int count);
/* The callee folds elements of the `count` operands from `inputs` into accumulators that start as
 * those from `starts`. Gives the types of its results. */
RP_MUST_USE rp_status rp_need_reducer(const rp_rule *rule, int callee, int inputs, int starts,
                                      int count, const rp_type **results);
RP_MUST_USE rp_status rp_need_predicate(const rp_rule *rule, int callee);
/* The callee takes exactly the `count` operands from `first`. */
RP_MUST_USE rp_status rp_need_arguments(const rp_rule *rule, int callee, int first, int count);
/* Checks one dimension of a window over `array`, and gives the number of its positions. */
RP_MUST_USE rp_status rp_window_positions(const rp_rule *rule, const rp_window_dim *window,
                                          const rp_shape *array, int64_t dimension,
                                          int64_t *positions);

/* Ops other than the elementwise ones. Rows are: id, rule, callees (-1 if that varies), flags. */
enum {
  RP_RULE_ARRAYS = 1, /* it has operands, and all are arrays */
  RP_RULE_MIXES = 2   /* its result may have another float precision */
};
#define RP_RULES(X)                                                                                \
  X(ADD_DEPENDENCY, add_dependency, 0, 0)                                                          \
  X(AFTER_ALL, after_all, 0, 0)                                                                    \
  X(ALL_GATHER, all_gather, 0, RP_RULE_ARRAYS)                                                     \
  X(ALL_GATHER_DONE, done, 0, 0)                                                                   \
  X(ALL_GATHER_START, all_gather_start, 0, RP_RULE_ARRAYS)                                         \
  X(ALL_REDUCE, all_reduce, 1, RP_RULE_ARRAYS)                                                     \
  X(ALL_REDUCE_DONE, same, 0, 0)                                                                   \
  X(ALL_REDUCE_START, all_reduce, 1, RP_RULE_ARRAYS)                                               \
  X(ALL_TO_ALL, all_to_all, 0, RP_RULE_ARRAYS)                                                     \
  X(ASYNC_DONE, done, -1, 0)                                                                       \
  X(ASYNC_START, async_start, 1, 0)                                                                \
  X(ASYNC_UPDATE, same, -1, 0)                                                                     \
  X(BATCH_NORM_GRAD, batch_norm, 0, RP_RULE_ARRAYS | RP_RULE_MIXES)                                \
  X(BATCH_NORM_INFERENCE, batch_norm, 0, RP_RULE_ARRAYS | RP_RULE_MIXES)                           \
  X(BATCH_NORM_TRAINING, batch_norm, 0, RP_RULE_ARRAYS | RP_RULE_MIXES)                            \
  X(BITCAST, bitcast, 0, RP_RULE_ARRAYS)                                                           \
  X(BITCAST_CONVERT, bitcast_convert, 0, RP_RULE_ARRAYS)                                           \
  X(BROADCAST, broadcast, 0, RP_RULE_ARRAYS)                                                       \
  X(CALL, call, 1, 0)                                                                              \
  X(CHOLESKY, cholesky, 0, RP_RULE_ARRAYS)                                                         \
  X(COLLECTIVE_BROADCAST, exchange, 0, RP_RULE_ARRAYS)                                             \
  X(COLLECTIVE_PERMUTE, permute, 0, 0)                                                             \
  X(COLLECTIVE_PERMUTE_DONE, done, 0, 0)                                                           \
  X(COLLECTIVE_PERMUTE_START, permute_start, 0, 0)                                                 \
  X(CONCATENATE, concatenate, 0, RP_RULE_ARRAYS | RP_RULE_MIXES)                                   \
  X(CONDITIONAL, conditional, -1, 0)                                                               \
  X(CONSTANT, constant, 0, 0)                                                                      \
  X(CONVOLUTION, convolution, 0, RP_RULE_ARRAYS)                                                   \
  X(COPY, same, 0, 0)                                                                              \
  X(COPY_DONE, done, 0, 0)                                                                         \
  X(COPY_START, copy_start, 0, 0)                                                                  \
  X(CUSTOM_CALL, custom_call, -1, 0)                                                               \
  X(DOMAIN, same, 0, 0)                                                                            \
  X(DOT, dot, 0, RP_RULE_ARRAYS)                                                                   \
  X(DYNAMIC_RESHAPE, dynamic_reshape, 0, RP_RULE_ARRAYS)                                           \
  X(DYNAMIC_SLICE, dynamic_slice, 0, RP_RULE_ARRAYS)                                               \
  X(DYNAMIC_UPDATE_SLICE, dynamic_update_slice, 0, RP_RULE_ARRAYS | RP_RULE_MIXES)                 \
  X(FFT, fft, 0, RP_RULE_ARRAYS)                                                                   \
  X(FUSION, call, 1, 0)                                                                            \
  X(GATHER, gather, 0, RP_RULE_ARRAYS)                                                             \
  X(GET_DIMENSION_SIZE, get_dimension_size, 0, RP_RULE_ARRAYS)                                     \
  X(GET_TUPLE_ELEMENT, get_tuple_element, 0, 0)                                                    \
  X(INFEED, infeed, 0, 0)                                                                          \
  X(IOTA, iota, 0, 0)                                                                              \
  X(MAP, map, 1, RP_RULE_ARRAYS | RP_RULE_MIXES)                                                   \
  X(OPT_BARRIER, same, 0, 0)                                                                       \
  X(OUTFEED, outfeed, 0, 0)                                                                        \
  X(PAD, pad, 0, RP_RULE_ARRAYS | RP_RULE_MIXES)                                                   \
  X(PARAMETER, declared, 0, 0)                                                                     \
  X(PARTITION_ID, device_id, 0, 0)                                                                 \
  X(RAGGED_ALL_TO_ALL, ragged_all_to_all, 0, RP_RULE_ARRAYS)                                       \
  X(RAGGED_DOT, ragged_dot, 0, RP_RULE_ARRAYS)                                                     \
  X(RECV, recv, 0, 0)                                                                              \
  X(RECV_DONE, transfer_done, 0, 0)                                                                \
  X(REDUCE, reduce, 1, RP_RULE_ARRAYS | RP_RULE_MIXES)                                             \
  X(REDUCE_SCATTER, reduce_scatter, 1, RP_RULE_ARRAYS)                                             \
  X(REDUCE_WINDOW, reduce_window, 1, RP_RULE_ARRAYS | RP_RULE_MIXES)                               \
  X(REPLICA_ID, device_id, 0, 0)                                                                   \
  X(RESHAPE, reshape, 0, RP_RULE_ARRAYS)                                                           \
  X(REVERSE, reverse, 0, RP_RULE_ARRAYS)                                                           \
  X(RNG, rng, 0, RP_RULE_ARRAYS)                                                                   \
  X(RNG_BIT_GENERATOR, rng_bit_generator, 0, RP_RULE_ARRAYS)                                       \
  X(RNG_GET_AND_UPDATE_STATE, rng_state, 0, 0)                                                     \
  X(SCALED_DOT, scaled_dot, 0, RP_RULE_ARRAYS)                                                     \
  X(SCAN, scan, 1, 0)                                                                              \
  X(SCATTER, scatter, 1, RP_RULE_ARRAYS | RP_RULE_MIXES)                                           \
  X(SELECT_AND_SCATTER, select_and_scatter, 2, RP_RULE_ARRAYS | RP_RULE_MIXES)                     \
  X(SEND, send, 0, 0)                                                                              \
  X(SEND_DONE, transfer_done, 0, 0)                                                                \
  X(SET_DIMENSION_SIZE, set_dimension_size, 0, RP_RULE_ARRAYS)                                     \
  X(SLICE, slice, 0, RP_RULE_ARRAYS)                                                               \
  X(SORT, sort, 1, RP_RULE_ARRAYS)                                                                 \
  X(TOPK, topk, 0, RP_RULE_ARRAYS)                                                                 \
  X(TRANSPOSE, transpose, 0, RP_RULE_ARRAYS)                                                       \
  X(TRIANGULAR_SOLVE, triangular_solve, 0, RP_RULE_ARRAYS)                                         \
  X(TUPLE, tuple, 0, 0)                                                                            \
  X(WHILE, loop, 2, 0)

#define RP_DECLARE_RULE(id, name, callees, flags) rp_status rp_rule_##name(const rp_rule *rule);
RP_RULES(RP_DECLARE_RULE)
#undef RP_DECLARE_RULE
rp_status rp_rule_elementwise(const rp_rule *rule);

/* Whether an instruction may be declared as it is, given the shape that its rule inferred. */
bool rp_declared_shape_fits(const rp_instr *instr, const rp_shape *inferred);

#endif
