/* Infeed and outfeed. */
#ifndef RP_RUNTIME_CLIENT_FEED_H
#define RP_RUNTIME_CLIENT_FEED_H

#include "runtime/client/platform.h"

typedef struct rp_feed_item {
  struct rp_feed_item *next;
  rp_literal *value;
} rp_feed_item;

/* A queue of literals, under its client's feed_lock. Zeroed, it is empty. */
typedef struct {
  rp_feed_item *first, *last;
  atomic_size_t count;
} rp_feed;

void rp_feed_clear(rp_client *client, rp_feed *feed);

/* What a platform calls for the two ops, with the leaves of `shape` in device memory. */
RP_MUST_USE rp_status rp_launch_infeed(rp_launch *launch, const rp_shape *shape,
                                       void *const *leaves, rp_error *err);
RP_MUST_USE rp_status rp_launch_outfeed(rp_launch *launch, const rp_shape *shape,
                                        void *const *leaves, rp_error *err);

#endif
