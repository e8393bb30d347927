/* A computation on scalars, run on many lanes at once by the elementwise kernels. */
#ifndef RP_RUNTIME_PLAN_LANES_H
#define RP_RUNTIME_PLAN_LANES_H

#include "runtime/plan/plan.h"

/* Leaves *out NULL unless the computation holds nothing but elementwise ops on scalars. */
RP_MUST_USE rp_status rp_lanes_make(const rp_computation *computation, const rp_selector *selector,
                                    const rp_lane_program **out, uint64_t *scratch);
/* As rp_region's `apply`. */
void rp_lanes_apply(const rp_lane_program *program, char *scratch, int64_t count,
                    const void *const *in, void *const *out);

#endif
