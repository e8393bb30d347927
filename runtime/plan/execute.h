/* Runs plans. Nothing here allocates. */
#ifndef RP_RUNTIME_PLAN_EXECUTE_H
#define RP_RUNTIME_PLAN_EXECUTE_H

#include "runtime/plan/plan.h"

/* The memory of one run of a plan. */
typedef struct {
  void *const *arguments, *const *results;
  char *workspace;
} rp_frame;

rp_status rp_execute_plan(const rp_plan *plan, const rp_frame *frame, const rp_run *run);
rp_status rp_execute_step(const rp_step *step, const rp_frame *frame, const rp_run *run);
/* The same, on buffers that the caller has found. */
rp_status rp_execute_on(const rp_step *step, void *const *buffers, char *scratch,
                        const rp_run *run);
/* Calls a step's kernel with its regions. */
rp_status rp_execute_with_regions(const rp_step *step, rp_call call, const rp_run *run);

#endif
