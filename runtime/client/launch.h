/* One run of a program, as its platform sees it, and the reasons for it to stop. */
#ifndef RP_RUNTIME_CLIENT_LAUNCH_H
#define RP_RUNTIME_CLIENT_LAUNCH_H

#include "runtime/client/client.h"

struct rp_launch {
  rp_device *device;
  void *program;
  rp_variant variant;
  void **arguments, **results; /* the leaves */
  size_t argument_count, result_count;
  void *workspace;

  bool timed;          /* the platform sets compute_ns by the time that the run is complete */
  uint64_t compute_ns; /* the program's own time */
  rp_step_time *times; /* NULL, or the platform adds to them */

  rp_canceller *canceller; /* may be NULL */
  uint64_t deadline, max_polls;
  _Atomic uint64_t polls;
  atomic_bool abandoned; /* a step has failed, and those beside it should stop */

  bool infeed_is_complete;
  rp_feed infeed_log, outfeed_log; /* what it took and gave, if the client records */
};

rp_canceller *rp_canceller_retain(rp_canceller *canceller);
/* Refuses the canceller of another client, which would not wake this one's runs. */
RP_MUST_USE rp_status rp_canceller_check(const rp_canceller *canceller, const rp_client *client,
                                         rp_error *err);

/* Whether somebody has stopped the run. Whoever does so rings the client's feed_bell. */
bool rp_launch_is_stopped(const rp_launch *launch);
void rp_launch_abandon(rp_launch *launch);
/* Fails if the run is stopped, or past its deadline. For use around a wait. */
RP_MUST_USE rp_status rp_launch_check(const rp_launch *launch, rp_error *err);
/* The same, for use in a loop: it is cheaper, and counts against the budget. */
RP_MUST_USE rp_status rp_launch_poll(rp_launch *launch, rp_error *err);

#endif
