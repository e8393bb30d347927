/* Conversions that a kernel does along its way. */
#ifndef RP_RUNTIME_KERNELS_CONVERT_H
#define RP_RUNTIME_KERNELS_CONVERT_H

#include "runtime/kernels/elementwise.h"

/* The constants of a convert instruction. sizes[0] and sizes[1] are those of its two elements. */
typedef rp_elementwise_params rp_conversion;

typedef struct {
  rp_conversion widen, narrow;
} rp_round_trip;

static inline void rp_convert_run(const rp_conversion *how, const void *from, void *to,
                                  int64_t count) {
  rp_elementwise_lanes(how, count, 0, (void *const[]){(void *)from, to});
}

#endif
