/* Elementwise ops, and bitcast-convert. */
#ifndef RP_RUNTIME_KERNELS_ELEMENTWISE_H
#define RP_RUNTIME_KERNELS_ELEMENTWISE_H

#include "runtime/kernels/element.h"

/* What is done to the stored bits, whatever their type. These follow the values of
 * rp_scalar_function. */
enum { RP_ELEMENTWISE_SELECT = RP_FUNCTION_COUNT, RP_ELEMENTWISE_COPY };

typedef struct {
  int64_t count, grain; /* elements in all, and in a task */
  int32_t function, domain, extra[2];
  int32_t operands, swapped; /* if swapped, the function takes the two in reverse */
  int32_t scalars;           /* a bit for each operand that is one value for all elements */
  /* For each operand and then the result: a bit that says that the function has it in a wider type,
   * its rp_element, and its size as stored. */
  int32_t widened;
  uint8_t elements[4], sizes[4];
} rp_elementwise_params;

rp_kernel_fn rp_elementwise_kernel;
/* Runs on `count` lanes, with other scalars than the params name. */
void rp_elementwise_lanes(const void *params, int64_t count, unsigned scalars,
                          void *const *buffers);

/* A bitcast between `count` elements of `size` bytes and `pieces` each of under eight bits. */
typedef struct {
  int64_t count, size, pieces, bits;
} rp_bit_packing_params;

rp_kernel_fn rp_pack_bits_kernel, rp_unpack_bits_kernel;

#endif
