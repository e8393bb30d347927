/* The attributes that decide what an instruction computes. Enums have XLA's wire values. */
#ifndef RP_CODEC_HLO_ATTRIBUTES_H
#define RP_CODEC_HLO_ATTRIBUTES_H

#include <reprise/literal.h>

#include "codec/value/shape.h"

typedef enum { RP_EQ, RP_NE, RP_GE, RP_GT, RP_LE, RP_LT } rp_direction;
/* RP_ORDER_DEFAULT is the order of the operands' type. */
typedef enum {
  RP_ORDER_DEFAULT,
  RP_ORDER_FLOAT,
  RP_ORDER_TOTAL,
  RP_ORDER_SIGNED,
  RP_ORDER_UNSIGNED
} rp_order;
typedef enum { RP_FFT, RP_IFFT, RP_RFFT, RP_IRFFT } rp_fft_type;
typedef enum { RP_NO_TRANSPOSE = 1, RP_TRANSPOSE, RP_ADJOINT } rp_transpose;
typedef enum { RP_RNG_DEFAULT, RP_RNG_THREE_FRY, RP_RNG_PHILOX } rp_rng_algorithm;
typedef enum { RP_RNG_UNIFORM = 1, RP_RNG_NORMAL } rp_rng_distribution;

typedef struct {
  int64_t start, limit, stride;
} rp_slice_dim;

typedef struct {
  int64_t low, high, interior;
} rp_pad_dim;

typedef struct {
  int64_t size, stride, low, high, window_dilation, base_dilation;
  bool reversed;
} rp_window_dim;

typedef struct {
  const rp_window_dim *at;
  int count;
} rp_window;

/* XLA's PrecisionConfig. */
typedef struct {
  rp_ints operands;
  int algorithm;
} rp_precision;

typedef struct {
  rp_ints lhs_contracting, rhs_contracting, lhs_batch, rhs_batch;
  rp_ints lhs_ragged, rhs_group; /* ragged-dot only */
  rp_precision precision;
} rp_dot;

typedef struct {
  rp_window window;
  int64_t input_batch, input_feature, kernel_input, kernel_output, output_batch, output_feature;
  rp_ints input_spatial, kernel_spatial, output_spatial;
  int64_t feature_groups, batch_groups; /* at least 1 */
  rp_precision precision;
} rp_convolution;

/* Gather and scatter are mirror images. Each comment gives XLA's two names. */
typedef struct {
  rp_ints window_dims;      /* offset_dims, update_window_dims */
  rp_ints collapsed_dims;   /* collapsed_slice_dims, inserted_window_dims */
  rp_ints index_map;        /* start_index_map, scatter_dims_to_operand_dims */
  rp_ints operand_batching; /* operand_batching_dims, input_batching_dims */
  rp_ints indices_batching; /* start_indices_batching_dims, scatter_indices_batching_dims */
  rp_ints slice_sizes;      /* gather only */
  int64_t index_vector_dim;
  bool sorted, unique;
} rp_indexing;

typedef struct {
  const char *target;
  bool has_side_effect;
  bool constrains_layouts;
  const rp_shape *operand_layouts; /* if it does: one for each operand */
  int operand_layout_count;
  int api_version;
} rp_custom_call_attr;

typedef struct {
  const rp_ints *groups; /* replica groups, written out; collective-permute: source and target */
  int group_count;
  int64_t channel_id; /* 0: none */
  bool use_global_device_ids, is_host_transfer;
} rp_collective;

typedef union {
  const char *unknown_opcode; /* RP_OP_UNKNOWN */
  int64_t parameter_number;
  int64_t tuple_index;
  const rp_literal *literal; /* constant */
  const void *data;          /* constant, in the runtime's flat form: row-major elements */
  struct {
    rp_direction direction;
    rp_order order;
  } compare;
  struct {
    const rp_slice_dim *at;
    int count;
  } slice;
  struct {
    const rp_pad_dim *at;
    int count;
  } pad;
  rp_ints slice_sizes; /* dynamic-slice */
  rp_window window;    /* reduce-window, select-and-scatter */
  rp_dot dot;          /* dot, ragged-dot, scaled-dot */
  rp_convolution convolution;
  rp_indexing indexing; /* gather, scatter */
  rp_custom_call_attr custom_call;
  rp_collective collective; /* collectives, send, recv */
  struct {
    rp_fft_type type;
    rp_ints lengths;
  } fft;
  struct {
    int exponent_bits, mantissa_bits;
  } reduce_precision;
  struct {
    float epsilon;
    int64_t feature_index;
  } batch_norm;
  struct {
    bool left_side, lower, unit_diagonal;
    rp_transpose transpose_a;
  } triangular; /* triangular-solve; cholesky has only `lower` */
  struct {
    int64_t k;
    bool largest;
  } topk;
  struct {
    int64_t carry_count;
    bool reverse;
    int associative; /* XLA's TriState */
  } scan;
  bool is_stable; /* sort */
  rp_rng_algorithm rng_algorithm;
  rp_rng_distribution distribution;
  int64_t delta; /* rng-get-and-update-state */
} rp_attributes;

#endif
