/* TensorFlow's description of one argument of an XLA computation: tf2xla.XlaArgumentProto. */
#ifndef REPRISE_ARGUMENT_H
#define REPRISE_ARGUMENT_H

#include <reprise/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  RP_ARGUMENT_INVALID = 0, /* not yet set */
  RP_ARGUMENT_CONSTANT = 1,
  RP_ARGUMENT_RESOURCE = 2,
  RP_ARGUMENT_CONSTANT_RESOURCE = 3,
  RP_ARGUMENT_PARAMETER = 4,
  RP_ARGUMENT_TOKEN = 5,
  RP_ARGUMENT_TENSOR_LIST = 6
} rp_argument_kind;

/* An argument that you write owns nothing. Start from RP_ARGUMENT_INIT. */
typedef struct {
  size_t struct_size;
  rp_argument_kind kind;
  rp_dtype type;
  /* At most one of the two is set. An array whose minor_to_major is NULL has no layout. */
  const rp_tensor_shape *tensor_shape;
  const rp_shape *xla_shape;
  /* NULL if absent, which is not the same as the empty tensor. */
  const rp_tensor *constant_value, *value_bound, *value_dynamism;
  rp_bytes name, node_name;
  int64_t max_array_size;
  /* A set: it is decoded and encoded sorted, with no repeats, and compared so. */
  const rp_bytes *tensor_array_gradients;
  size_t tensor_array_gradient_count;
  int32_t resource_kind;
  bool initialized, fast_mem, is_same_data_across_replicas, requires_broadcast;
  rp_bytes unknown_fields; /* of the message, as they were on the wire */
} rp_argument;

#define RP_ARGUMENT_INIT                                                                           \
  { .struct_size = sizeof(rp_argument), .max_array_size = -1 }

/* `bytes` is borrowed for the call only. A kind, type, shape or tensor that is not valid is an
 * error, in both directions. Free a decoded argument, and no other, with rp_argument_free. */
RP_API RP_MUST_USE rp_status rp_argument_decode(rp_bytes bytes, const rp_options *opts,
                                                rp_argument **out, rp_error *err);
RP_API RP_MUST_USE rp_status rp_argument_encode(const rp_argument *argument, rp_sink sink,
                                                const rp_options *opts, rp_error *err);
RP_API void rp_argument_free(rp_argument *argument);
/* Whether every field of two valid arguments agrees. NULL equals only NULL. */
RP_API bool rp_argument_equal(const rp_argument *a, const rp_argument *b);

#ifdef __cplusplus
}
#endif
#endif
