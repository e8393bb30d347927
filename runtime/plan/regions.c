/* Gives a library kernel the computations that it applies. */
#include <string.h>

#include "runtime/plan/execute.h"
#include "runtime/plan/lanes.h"

/* A run on the calling thread alone. A region that is a whole plan needs one, since it may poll,
 * and may start tasks of its own. */
typedef struct {
  rp_run run;
  const rp_run *outer;
  rp_status status; /* the first failure in a region */
} serial_run;

static const rp_run *outer_of(const void *run) { return ((const serial_run *)run)->outer; }

static int poll_outer(const rp_host *host) {
  return outer_of(host)->host.poll(&outer_of(host)->host);
}

static rp_status infeed_outer(const rp_run *run, const rp_shape *shape, void *const *leaves) {
  return outer_of(run)->infeed(outer_of(run), shape, leaves);
}

static rp_status outfeed_outer(const rp_run *run, const rp_shape *shape, void *const *leaves) {
  return outer_of(run)->outfeed(outer_of(run), shape, leaves);
}

typedef struct {
  rp_region base;
  const rp_step_region *planned;
  char *scratch;
  serial_run *serial;
} region;

static void apply_lanes(const rp_region *base, int worker, int64_t count, const void *const *in,
                        void *const *out) {
  const region *r = (const region *)base;
  rp_lanes_apply(r->planned->lanes, r->scratch + worker * r->planned->size, count, in, out);
}

/* After a failure the results are zeros, which keep any kernel in bounds until it returns. */
static void apply_plan(const rp_region *base, int worker, int64_t count, const void *const *in,
                       void *const *out) {
  (void)worker;
  const region *r = (const region *)base;
  const rp_plan *plan = r->planned->plan;
  const rp_instr *root = plan->computation->root;
  int parameters = plan->computation->parameters.count;
  void **arguments = (void **)(r->scratch + plan->workspace), **results = arguments + parameters;
  uint64_t offset =
      rp_size_after(plan->workspace, (uint64_t)(parameters + root->operand_count) * sizeof(void *));
  for (int k = 0; k < root->operand_count; k++) {
    results[k] = r->scratch + offset;
    offset = rp_size_after(offset, rp_shape_bytes(&root->operands[k]->shape));
  }
  for (int64_t lane = 0; lane < count; lane++) {
    for (int k = 0; k < parameters; k++)
      arguments[k] =
          (char *)in[k] + lane * rp_shape_bytes(&plan->computation->parameters.at[k]->shape);
    if (r->serial->status == RP_OK)
      r->serial->status =
          rp_execute_plan(plan, &(rp_frame){arguments, results, r->scratch}, &r->serial->run);
    for (int k = 0; k < root->operand_count; k++) {
      uint64_t bytes = rp_shape_bytes(&root->operands[k]->shape);
      if (r->serial->status != RP_OK) memset(results[k], 0, bytes);
      memcpy((char *)out[k] + lane * bytes, results[k], bytes);
    }
  }
}

rp_status rp_execute_with_regions(const rp_step *step, rp_call call, const rp_run *run) {
  serial_run serial = {*run, run, RP_OK};
  serial.run.host.parallel = rp_run_in_turn;
  serial.run.host.poll = poll_outer;
  serial.run.infeed = infeed_outer;
  serial.run.outfeed = outfeed_outer;
  serial.run.times = NULL;

  region regions[RP_MAX_REGIONS];
  const rp_region *pointers[RP_MAX_REGIONS];
  for (int i = 0; i < step->region_count; i++) {
    const rp_step_region *planned = &step->regions[i];
    regions[i] = (region){{planned->lanes ? apply_lanes : apply_plan},
                          planned,
                          call.scratch + planned->offset,
                          &serial};
    pointers[i] = &regions[i].base;
    if (!planned->lanes) call.host = &serial.run.host;
  }
  call.regions = pointers;
  rp_status status = (rp_status)step->kernel->run(&call);
  return status != RP_OK ? status : serial.status;
}
