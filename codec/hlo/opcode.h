/* XLA's opcodes. */
#ifndef RP_CODEC_HLO_OPCODE_H
#define RP_CODEC_HLO_OPCODE_H

#include <stdbool.h>
#include <stddef.h>

/* Rows are: id, XLA's name, the number of operands (-1 if it varies). */

/* Ops whose result at an index depends only on their operands at that index. */
#define RP_ELEMENTWISE_OPS(X)                                                                      \
  X(ABS, "abs", 1)                                                                                 \
  X(ACOS, "acos", 1)                                                                               \
  X(ACOSH, "acosh", 1)                                                                             \
  X(ADD, "add", 2)                                                                                 \
  X(AND, "and", 2)                                                                                 \
  X(ASIN, "asin", 1)                                                                               \
  X(ASINH, "asinh", 1)                                                                             \
  X(ATAN2, "atan2", 2)                                                                             \
  X(ATANH, "atanh", 1)                                                                             \
  X(CBRT, "cbrt", 1)                                                                               \
  X(CEIL, "ceil", 1)                                                                               \
  X(CLAMP, "clamp", 3)                                                                             \
  X(COMPARE, "compare", 2)                                                                         \
  X(COMPLEX, "complex", 2)                                                                         \
  X(CONVERT, "convert", 1)                                                                         \
  X(COSH, "cosh", 1)                                                                               \
  X(COSINE, "cosine", 1)                                                                           \
  X(COUNT_LEADING_ZEROS, "count-leading-zeros", 1)                                                 \
  X(DIVIDE, "divide", 2)                                                                           \
  X(ERF, "erf", 1)                                                                                 \
  X(EXPONENTIAL, "exponential", 1)                                                                 \
  X(EXPONENTIAL_MINUS_ONE, "exponential-minus-one", 1)                                             \
  X(FLOOR, "floor", 1)                                                                             \
  X(IMAG, "imag", 1)                                                                               \
  X(IS_FINITE, "is-finite", 1)                                                                     \
  X(LOG, "log", 1)                                                                                 \
  X(LOG_PLUS_ONE, "log-plus-one", 1)                                                               \
  X(LOGISTIC, "logistic", 1)                                                                       \
  X(MAXIMUM, "maximum", 2)                                                                         \
  X(MINIMUM, "minimum", 2)                                                                         \
  X(MULHI, "mulhi", 2)                                                                             \
  X(MULTIPLY, "multiply", 2)                                                                       \
  X(NEGATE, "negate", 1)                                                                           \
  X(NOT, "not", 1)                                                                                 \
  X(OR, "or", 2)                                                                                   \
  X(POPCNT, "popcnt", 1)                                                                           \
  X(POWER, "power", 2)                                                                             \
  X(REAL, "real", 1)                                                                               \
  X(REDUCE_PRECISION, "reduce-precision", 1)                                                       \
  X(REMAINDER, "remainder", 2)                                                                     \
  X(ROUND_NEAREST_AFZ, "round-nearest-afz", 1)                                                     \
  X(ROUND_NEAREST_EVEN, "round-nearest-even", 1)                                                   \
  X(RSQRT, "rsqrt", 1)                                                                             \
  X(SELECT, "select", 3)                                                                           \
  X(SHIFT_LEFT, "shift-left", 2)                                                                   \
  X(SHIFT_RIGHT_ARITHMETIC, "shift-right-arithmetic", 2)                                           \
  X(SHIFT_RIGHT_LOGICAL, "shift-right-logical", 2)                                                 \
  X(SIGN, "sign", 1)                                                                               \
  X(SINE, "sine", 1)                                                                               \
  X(SINH, "sinh", 1)                                                                               \
  X(SQRT, "sqrt", 1)                                                                               \
  X(STOCHASTIC_CONVERT, "stochastic-convert", 2)                                                   \
  X(SUBTRACT, "subtract", 2)                                                                       \
  X(TAN, "tan", 1)                                                                                 \
  X(TANH, "tanh", 1)                                                                               \
  X(XOR, "xor", 2)

#define RP_OTHER_OPS(X)                                                                            \
  X(ADD_DEPENDENCY, "add-dependency", 2)                                                           \
  X(AFTER_ALL, "after-all", -1)                                                                    \
  X(ALL_GATHER, "all-gather", -1)                                                                  \
  X(ALL_GATHER_DONE, "all-gather-done", 1)                                                         \
  X(ALL_GATHER_START, "all-gather-start", -1)                                                      \
  X(ALL_REDUCE, "all-reduce", -1)                                                                  \
  X(ALL_REDUCE_DONE, "all-reduce-done", 1)                                                         \
  X(ALL_REDUCE_START, "all-reduce-start", -1)                                                      \
  X(ALL_TO_ALL, "all-to-all", -1)                                                                  \
  X(ASYNC_DONE, "async-done", 1)                                                                   \
  X(ASYNC_START, "async-start", -1)                                                                \
  X(ASYNC_UPDATE, "async-update", 1)                                                               \
  X(BATCH_NORM_GRAD, "batch-norm-grad", 5)                                                         \
  X(BATCH_NORM_INFERENCE, "batch-norm-inference", 5)                                               \
  X(BATCH_NORM_TRAINING, "batch-norm-training", 3)                                                 \
  X(BITCAST, "bitcast", 1)                                                                         \
  X(BITCAST_CONVERT, "bitcast-convert", 1)                                                         \
  X(BROADCAST, "broadcast", 1)                                                                     \
  X(CALL, "call", -1)                                                                              \
  X(CHOLESKY, "cholesky", 1)                                                                       \
  X(COLLECTIVE_BROADCAST, "collective-broadcast", -1)                                              \
  X(COLLECTIVE_PERMUTE, "collective-permute", -1)                                                  \
  X(COLLECTIVE_PERMUTE_DONE, "collective-permute-done", 1)                                         \
  X(COLLECTIVE_PERMUTE_START, "collective-permute-start", -1)                                      \
  X(CONCATENATE, "concatenate", -1)                                                                \
  X(CONDITIONAL, "conditional", -1)                                                                \
  X(CONSTANT, "constant", 0)                                                                       \
  X(CONVOLUTION, "convolution", 2)                                                                 \
  X(COPY, "copy", 1)                                                                               \
  X(COPY_DONE, "copy-done", 1)                                                                     \
  X(COPY_START, "copy-start", 1)                                                                   \
  X(CUSTOM_CALL, "custom-call", -1)                                                                \
  X(DOMAIN, "domain", 1)                                                                           \
  X(DOT, "dot", 2)                                                                                 \
  X(DYNAMIC_RESHAPE, "dynamic-reshape", -1)                                                        \
  X(DYNAMIC_SLICE, "dynamic-slice", -1)                                                            \
  X(DYNAMIC_UPDATE_SLICE, "dynamic-update-slice", -1)                                              \
  X(FFT, "fft", 1)                                                                                 \
  X(FUSION, "fusion", -1)                                                                          \
  X(GATHER, "gather", 2)                                                                           \
  X(GET_DIMENSION_SIZE, "get-dimension-size", 1)                                                   \
  X(GET_TUPLE_ELEMENT, "get-tuple-element", 1)                                                     \
  X(INFEED, "infeed", 1)                                                                           \
  X(IOTA, "iota", 0)                                                                               \
  X(MAP, "map", -1)                                                                                \
  X(OPT_BARRIER, "opt-barrier", 1)                                                                 \
  X(OUTFEED, "outfeed", 2)                                                                         \
  X(PAD, "pad", 2)                                                                                 \
  X(PARAMETER, "parameter", 0)                                                                     \
  X(PARTITION_ID, "partition-id", 0)                                                               \
  X(RAGGED_ALL_TO_ALL, "ragged-all-to-all", 6)                                                     \
  X(RAGGED_DOT, "ragged-dot", 3)                                                                   \
  X(RECV, "recv", 1)                                                                               \
  X(RECV_DONE, "recv-done", 1)                                                                     \
  X(REDUCE, "reduce", -1)                                                                          \
  X(REDUCE_SCATTER, "reduce-scatter", -1)                                                          \
  X(REDUCE_WINDOW, "reduce-window", -1)                                                            \
  X(REPLICA_ID, "replica-id", 0)                                                                   \
  X(RESHAPE, "reshape", 1)                                                                         \
  X(REVERSE, "reverse", 1)                                                                         \
  X(RNG, "rng", -1)                                                                                \
  X(RNG_BIT_GENERATOR, "rng-bit-generator", 1)                                                     \
  X(RNG_GET_AND_UPDATE_STATE, "rng-get-and-update-state", 0)                                       \
  X(SCALED_DOT, "scaled-dot", 4)                                                                   \
  X(SCAN, "scan", -1)                                                                              \
  X(SCATTER, "scatter", -1)                                                                        \
  X(SELECT_AND_SCATTER, "select-and-scatter", 3)                                                   \
  X(SEND, "send", 2)                                                                               \
  X(SEND_DONE, "send-done", 1)                                                                     \
  X(SET_DIMENSION_SIZE, "set-dimension-size", 2)                                                   \
  X(SLICE, "slice", 1)                                                                             \
  X(SORT, "sort", -1)                                                                              \
  X(TOPK, "topk", 1)                                                                               \
  X(TRANSPOSE, "transpose", 1)                                                                     \
  X(TRIANGULAR_SOLVE, "triangular-solve", 2)                                                       \
  X(TUPLE, "tuple", -1)                                                                            \
  X(WHILE, "while", 1)

#define RP_OPS(X) RP_ELEMENTWISE_OPS(X) RP_OTHER_OPS(X)

#define RP_OP_ENUMERATOR(id, name, operands) RP_OP_##id,
typedef enum { RP_OP_UNKNOWN, RP_OPS(RP_OP_ENUMERATOR) RP_OP_END } rp_op;
#undef RP_OP_ENUMERATOR

const char *rp_op_name(rp_op op);
/* RP_OP_UNKNOWN if no op has that name. */
rp_op rp_op_from_name(const char *name, size_t length);
int rp_op_operand_count(rp_op op);
bool rp_op_is_elementwise(rp_op op);

#endif
