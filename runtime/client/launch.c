#include "runtime/client/launch.h"

#include <inttypes.h>

struct rp_canceller {
  atomic_long references;
  rp_client *client;
  atomic_bool cancelled;
};

rp_status rp_canceller_create(rp_client *client, rp_canceller **out, rp_error *err) {
  rp_env env = rp_client_env(client, err);
  if (!(*out = rp_object_new(client, sizeof **out))) return rp_fail_memory(&env);
  **out = (rp_canceller){.references = 1, .client = client};
  return RP_OK;
}

void rp_canceller_cancel(rp_canceller *canceller) {
  canceller->cancelled = true;
  rp_bell_ring(&canceller->client->feed_bell);
}

rp_canceller *rp_canceller_retain(rp_canceller *canceller) {
  if (canceller) rp_reference_add(&canceller->references);
  return canceller;
}

void rp_canceller_release(rp_canceller *canceller) {
  if (canceller && rp_reference_drop(&canceller->references))
    rp_object_free(canceller->client, canceller, sizeof *canceller);
}

rp_status rp_canceller_check(const rp_canceller *canceller, const rp_client *client,
                             rp_error *err) {
  if (!canceller || canceller->client == client) return RP_OK;
  return rp_error_set(err, RP_INVALID, "the canceller belongs to another client");
}

bool rp_launch_is_stopped(const rp_launch *launch) {
  return launch->device->client->closed || launch->abandoned ||
         (launch->canceller && launch->canceller->cancelled);
}

void rp_launch_abandon(rp_launch *launch) {
  launch->abandoned = true;
  rp_bell_ring(&launch->device->client->feed_bell);
}

static rp_status check(const rp_launch *launch, uint64_t (*clock)(void), rp_error *err) {
  if (rp_launch_is_stopped(launch)) {
    RP_TRY(rp_client_check_open(launch->device->client, err));
    return rp_error_set(err, RP_CANCELLED, "the run was cancelled");
  }
  if (launch->deadline != RP_NEVER && clock() >= launch->deadline)
    return rp_error_set(err, RP_DEADLINE, "the run timed out");
  return RP_OK;
}

rp_status rp_launch_check(const rp_launch *launch, rp_error *err) {
  return check(launch, rp_now, err);
}

rp_status rp_launch_poll(rp_launch *launch, rp_error *err) {
  if (launch->max_polls && ++launch->polls > launch->max_polls)
    return rp_error_set(err, RP_DEADLINE, "the run spent its budget of %" PRIu64 " polls",
                        launch->max_polls);
  return check(launch, rp_now_coarse, err);
}
