/* Builds a module op by op.
 *
 * Each rp_build_ function adds an op, infers its shape by the verifier's rules and returns its
 * node. The first call that fails is remembered: it and all later ones return NULL, and
 * rp_builder_finish says which call it was and why. So check once, at the end.
 *
 * Ops mean what they do in XLA. Opcodes and enumerated attributes are strings, spelled as in HLO
 * text. Arguments are copied, and literals retained. A builder, with all that are nested in it, is
 * for one thread at a time. */
#ifndef REPRISE_BUILDER_H
#define REPRISE_BUILDER_H

#include <reprise/module.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rp_builder rp_builder; /* one computation in the making */
typedef struct rp_node rp_node;       /* an op's value, for use in the builder that made it */

/* Borrowed lists. Zeroed, they are empty. */
typedef struct {
  const int64_t *at;
  size_t count;
} rp_int_list;
typedef struct {
  rp_node *const *at;
  size_t count;
} rp_node_list;

#ifdef __cplusplus
#define RP_NO_INTS (rp_int_list())
#define RP_NO_NODES (rp_node_list())
#else
/* Lists written in place, which last to the end of their block: RP_INTS(1, 0), RP_NODES(x, y). */
#define RP_INTS(...)                                                                               \
  ((rp_int_list){(const int64_t[]){__VA_ARGS__},                                                   \
                 sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})
#define RP_NODES(...)                                                                              \
  ((rp_node_list){(rp_node *const[]){__VA_ARGS__},                                                 \
                  sizeof((rp_node *const[]){__VA_ARGS__}) / sizeof(rp_node *)})
#define RP_NO_INTS ((rp_int_list){NULL, 0})
#define RP_NO_NODES ((rp_node_list){NULL, 0})
#endif

/* Starts a module, and gives the builder of its entry computation. `name` may be NULL. */
RP_API RP_MUST_USE rp_status rp_builder_create(const char *name, const rp_options *opts,
                                               rp_builder **out, rp_error *err);
/* Gives the module or the first error. Either way, it frees the builder, all those nested in it,
 * and their nodes. */
RP_API RP_MUST_USE rp_status rp_builder_finish(rp_builder *b, rp_module **out, rp_error *err);
/* Frees the same without making a module. Accepts NULL, and ignores a nested builder. */
RP_API void rp_builder_discard(rp_builder *b);

/* Starts another computation of the module, such as a reducer or a loop's body. Pass its builder
 * to the ops that call it; after the first of them, nothing can be added to it. Like a node, it is
 * NULL after a failure, and every function accepts that. `name` may be NULL. */
RP_API rp_builder *rp_builder_nest(rp_builder *b, const char *name);
/* Names the computation's result, which is otherwise the last op added. */
RP_API void rp_builder_set_result(rp_builder *b, rp_node *result);
/* Lets a part of the module's result reuse the memory of a part of a parameter that the caller
 * donates. The lists are paths into tuples, and are empty for the whole. */
RP_API void rp_builder_alias(rp_builder *b, rp_int_list result_path, int64_t parameter,
                             rp_int_list parameter_path);
/* Lives as long as the node. NULL if the node is. */
RP_API const rp_shape *rp_node_shape(const rp_node *node);

/* ---- Sources ---- */

/* Parameters are numbered in the order of these calls. `name` may be NULL. */
RP_API rp_node *rp_build_parameter(rp_builder *b, const rp_shape *shape, const char *name);
RP_API rp_node *rp_build_constant(rp_builder *b, const rp_literal *literal);
/* A constant from row-major elements. */
RP_API rp_node *rp_build_array(rp_builder *b, rp_type type, rp_int_list dims, const void *data);
/* A constant, converted as by rp_element_set. */
RP_API rp_node *rp_build_scalar(rp_builder *b, rp_type type, double value);
RP_API rp_node *rp_build_iota(rp_builder *b, rp_type type, rp_int_list dims, int64_t dimension);
/* "rng_uniform" in [first, second), or "rng_normal" with that mean and standard deviation. */
RP_API rp_node *rp_build_rng(rp_builder *b, const char *distribution, rp_node *first,
                             rp_node *second, rp_int_list dims);
/* "rng_default", "rng_three_fry" or "rng_philox". Gives a tuple of the new state and the bits. */
RP_API rp_node *rp_build_rng_bits(rp_builder *b, const char *algorithm, rp_node *state,
                                  rp_type type, rp_int_list dims);

/* ---- Elementwise ops, in which a scalar operand is broadcast against the arrays ---- */

/* Any op without attributes, by its opcode: "negate", "tanh", "copy"; "add", "maximum", "and". */
RP_API rp_node *rp_build_unary(rp_builder *b, const char *opcode, rp_node *x);
RP_API rp_node *rp_build_binary(rp_builder *b, const char *opcode, rp_node *x, rp_node *y);
/* "EQ", "NE", "GE", "GT", "LE" or "LT". */
RP_API rp_node *rp_build_compare(rp_builder *b, const char *direction, rp_node *x, rp_node *y,
                                 bool total_order);
/* A scalar predicate can also pick between two tuples. */
RP_API rp_node *rp_build_select(rp_builder *b, rp_node *predicate, rp_node *on_true,
                                rp_node *on_false);
RP_API rp_node *rp_build_clamp(rp_builder *b, rp_node *low, rp_node *x, rp_node *high);
RP_API rp_node *rp_build_convert(rp_builder *b, rp_node *x, rp_type type);
RP_API rp_node *rp_build_bitcast_convert(rp_builder *b, rp_node *x, rp_type type);
RP_API rp_node *rp_build_reduce_precision(rp_builder *b, rp_node *x, int exponent_bits,
                                          int mantissa_bits);
RP_API rp_node *rp_build_map(rp_builder *b, rp_node_list operands, rp_builder *function);

/* ---- Movement ---- */

/* Dimension i of `x` becomes dimension dimensions[i] of the result, whose sizes are `dims`. */
RP_API rp_node *rp_build_broadcast(rp_builder *b, rp_node *x, rp_int_list dims,
                                   rp_int_list dimensions);
RP_API rp_node *rp_build_reshape(rp_builder *b, rp_node *x, rp_int_list dims);
RP_API rp_node *rp_build_transpose(rp_builder *b, rp_node *x, rp_int_list permutation);
RP_API rp_node *rp_build_reverse(rp_builder *b, rp_node *x, rp_int_list dimensions);
RP_API rp_node *rp_build_concatenate(rp_builder *b, rp_node_list operands, int64_t dimension);
/* Empty `strides` are ones. */
RP_API rp_node *rp_build_slice(rp_builder *b, rp_node *x, rp_int_list starts, rp_int_list limits,
                               rp_int_list strides);
/* Empty lists are zeros. */
RP_API rp_node *rp_build_pad(rp_builder *b, rp_node *x, rp_node *value, rp_int_list low,
                             rp_int_list high, rp_int_list interior);
RP_API rp_node *rp_build_dynamic_slice(rp_builder *b, rp_node *x, rp_node_list starts,
                                       rp_int_list sizes);
RP_API rp_node *rp_build_dynamic_update_slice(rp_builder *b, rp_node *x, rp_node *update,
                                              rp_node_list starts);

/* Each comment gives XLA's name in a gather, and then in a scatter. */
typedef struct {
  rp_int_list window_dims;      /* offset_dims, update_window_dims */
  rp_int_list collapsed_dims;   /* collapsed_slice_dims, inserted_window_dims */
  rp_int_list index_map;        /* start_index_map, scatter_dims_to_operand_dims */
  rp_int_list operand_batching; /* operand_batching_dims, input_batching_dims */
  rp_int_list indices_batching; /* start_indices_batching_dims, scatter_indices_batching_dims */
  int64_t index_vector_dim;
} rp_index_spec;
RP_API rp_node *rp_build_gather(rp_builder *b, rp_node *x, rp_node *indices,
                                const rp_index_spec *spec, rp_int_list slice_sizes);
RP_API rp_node *rp_build_scatter(rp_builder *b, rp_node_list operands, rp_node *indices,
                                 rp_node_list updates, const rp_index_spec *spec,
                                 rp_builder *combiner);

/* ---- Reductions and sorting. With several operands, these and scatter give a tuple. ---- */

/* Each list has one entry for each dimension, or is empty: no padding or reversal, and else 1. */
typedef struct {
  rp_int_list size, stride, pad_low, pad_high, base_dilation, window_dilation, reversed;
} rp_window_spec;
RP_API rp_node *rp_build_reduce(rp_builder *b, rp_node_list operands, rp_node_list initial,
                                rp_int_list dimensions, rp_builder *reducer);
RP_API rp_node *rp_build_reduce_window(rp_builder *b, rp_node_list operands, rp_node_list initial,
                                       const rp_window_spec *window, rp_builder *reducer);
RP_API rp_node *rp_build_select_and_scatter(rp_builder *b, rp_node *x, rp_node *source,
                                            rp_node *initial, const rp_window_spec *window,
                                            rp_builder *select, rp_builder *scatter);
/* A stable sort. */
RP_API rp_node *rp_build_sort(rp_builder *b, rp_node_list operands, int64_t dimension,
                              rp_builder *less);
/* Gives a tuple of values and indices along the last dimension. */
RP_API rp_node *rp_build_topk(rp_builder *b, rp_node *x, int64_t k, bool largest);

/* ---- Linear algebra. A `type` of RP_TYPE_INVALID is that of the operands. ---- */

typedef struct {
  rp_int_list lhs_contracting, rhs_contracting, lhs_batch, rhs_batch;
} rp_dot_spec;
/* A NULL `spec` contracts the last dimension of `lhs` with the first of `rhs`. */
RP_API rp_node *rp_build_dot(rp_builder *b, rp_node *lhs, rp_node *rhs, const rp_dot_spec *spec,
                             rp_type type);
RP_API rp_node *rp_build_ragged_dot(rp_builder *b, rp_node *lhs, rp_node *rhs, rp_node *group_sizes,
                                    const rp_dot_spec *spec, int64_t lhs_ragged,
                                    rp_int_list rhs_group, rp_type type);
RP_API rp_node *rp_build_scaled_dot(rp_builder *b, rp_node *lhs, rp_node *rhs, rp_node *lhs_scale,
                                    rp_node *rhs_scale, const rp_dot_spec *spec, rp_type type);
/* `labels` is such as "b01f_01io->b01f". `window` may be NULL, and its size is the kernel's. */
RP_API rp_node *rp_build_convolution(rp_builder *b, rp_node *input, rp_node *kernel,
                                     const char *labels, const rp_window_spec *window,
                                     int64_t feature_groups, int64_t batch_groups, rp_type type);
/* "FFT", "IFFT", "RFFT" or "IRFFT". */
RP_API rp_node *rp_build_fft(rp_builder *b, const char *kind, rp_node *x, rp_int_list lengths);
RP_API rp_node *rp_build_cholesky(rp_builder *b, rp_node *a, bool lower);
/* `transpose` is "NO_TRANSPOSE", "TRANSPOSE" or "ADJOINT". */
RP_API rp_node *rp_build_triangular_solve(rp_builder *b, rp_node *a, rp_node *rhs, bool left_side,
                                          bool lower, bool unit_diagonal, const char *transpose);
/* "batch-norm-training", "batch-norm-inference" or "batch-norm-grad". */
RP_API rp_node *rp_build_batch_norm(rp_builder *b, const char *opcode, rp_node_list operands,
                                    float epsilon, int64_t feature_index);

/* ---- Tuples, control flow and effects ---- */

RP_API rp_node *rp_build_tuple(rp_builder *b, rp_node_list elements);
RP_API rp_node *rp_build_element(rp_builder *b, rp_node *tuple, int64_t index);
RP_API rp_node *rp_build_call(rp_builder *b, rp_node_list operands, rp_builder *callee);
RP_API rp_node *rp_build_while(rp_builder *b, rp_node *state, rp_builder *condition,
                               rp_builder *body);
/* There is one branch for each operand. `selector` is an s32, or a pred: true takes branch 0. */
RP_API rp_node *rp_build_conditional(rp_builder *b, rp_node *selector, rp_node_list operands,
                                     rp_builder *const *branches);
/* `step` takes a slice of each input and the carries, and gives slices of outputs and carries. */
RP_API rp_node *rp_build_scan(rp_builder *b, rp_node_list inputs, rp_node_list carries,
                              int64_t dimension, bool reverse, rp_builder *step);
/* A token that follows all of `after`, which may be empty. */
RP_API rp_node *rp_build_token(rp_builder *b, rp_node_list after);
/* Gives a tuple of the data and a token. */
RP_API rp_node *rp_build_infeed(rp_builder *b, rp_node *token, const rp_shape *shape);
/* Gives a token. */
RP_API rp_node *rp_build_outfeed(rp_builder *b, rp_node *data, rp_node *token);
/* `config`, the backend config, may be NULL. */
RP_API rp_node *rp_build_custom_call(rp_builder *b, const char *target, rp_node_list operands,
                                     const rp_shape *result, const char *config,
                                     bool has_side_effect);

/* Any op that needs no more than operands, a result shape, `dimensions` and one computation, such
 * as "set-dimension-size", "dynamic-reshape", "stochastic-convert" or "all-reduce". `shape` may be
 * NULL where it follows from the rest, and `callee` where there is none. */
RP_API rp_node *rp_build_op(rp_builder *b, const char *opcode, rp_node_list operands,
                            const rp_shape *shape, rp_int_list dimensions, rp_builder *callee);

#ifdef __cplusplus
}
#endif
#endif
