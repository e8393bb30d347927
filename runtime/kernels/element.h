/* Runs of elements of any type. */
#ifndef RP_RUNTIME_KERNELS_ELEMENT_H
#define RP_RUNTIME_KERNELS_ELEMENT_H

#include "runtime/kernels/scalar_ops.h"
#include "runtime/kernels/support.h"

#define RP_MAX_ELEMENT_SIZE 16

int rp_element_size(rp_element element);
rp_element rp_element_domain(rp_element element);

/* From storage to the domain, and back, for an element that is not its own domain. */
void rp_widen_elements(rp_element element, int64_t count, const void *in, void *out);
void rp_narrow_elements(rp_element element, int64_t count, const void *in, void *out);

/* Stores the numbers from `first` up, at most RP_LANES of them. */
void rp_count_elements(rp_element element, int64_t first, int64_t count, void *out);

/* Reads integers at offsets that are given in elements. A u64 saturates. */
void rp_load_indices(rp_element element, int64_t count, const void *in, const int64_t *offsets,
                     int64_t *out);

/* Maps at most RP_LANES real numbers to integers in the same order, which take 32 bits if the
 * domain does. Unless the order is total, zeros are equal, and NaNs are equal and last. */
void rp_order_elements(rp_element element, int total, int64_t count, const void *in, uint64_t *out);

#endif
