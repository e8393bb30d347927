/* The inside of a device buffer.
 *
 * Whatever reads or fills its leaves holds a *pin*. Donation forbids new pins, and the leaves go
 * with the last one. So a donor whose pin is the only one left knows that nothing else will look.
 */
#ifndef RP_RUNTIME_CLIENT_DEVICE_BUFFER_H
#define RP_RUNTIME_CLIENT_DEVICE_BUFFER_H

#include "runtime/client/leaves.h"

/* A copy of a shape that buffers share, as a counted reference. */
typedef struct {
  atomic_long references;
  rp_client *client;
  rp_arena arena;
  rp_shape shape;
  size_t leaf_count;
} rp_shared_shape;

RP_MUST_USE rp_status rp_shared_shape_new(rp_client *client, const rp_shape *shape,
                                          rp_shared_shape **out, const rp_env *env);
void rp_shared_shape_release(rp_shared_shape *shared);

struct rp_device_buffer {
  atomic_long references;
  atomic_ulong pins; /* twice their number, plus one once it is donated */
  rp_device *device;
  rp_shared_shape *shared;
  const rp_shape *shape; /* that shape, or a part of it */
  rp_event *event;       /* of the work that fills the leaves; NULL if none was left to do */
  size_t leaf_count;
  rp_memory *leaves[];
};

/* These two make a buffer with empty leaves. */
RP_MUST_USE rp_status rp_device_buffer_new(rp_device *device, rp_shared_shape *shape,
                                           rp_device_buffer **out, const rp_env *env);
RP_MUST_USE rp_status rp_device_buffer_of_shape(rp_device *device, const rp_shape *shape,
                                                rp_device_buffer **out, const rp_env *env);
/* Makes a buffer of `shape` with the values of a literal. `allocator` is that of rp_leaves. */
RP_MUST_USE rp_status rp_device_buffer_upload(rp_device *device, const rp_shape *shape,
                                              const rp_literal *literal,
                                              const rp_allocator *allocator, rp_device_buffer **out,
                                              const rp_env *env);
/* The value of a buffer that is pinned and filled. */
RP_MUST_USE rp_status rp_device_buffer_read(rp_device_buffer *buffer, rp_literal **out,
                                            const rp_env *env);
/* Makes another buffer with the same value, which can be donated or released by itself. */
RP_MUST_USE rp_status rp_device_buffer_share(rp_device_buffer *buffer, rp_device_buffer **out,
                                             rp_error *err);

/* A pin is also a reference. Fails if the buffer was donated. */
RP_MUST_USE rp_status rp_device_buffer_pin(rp_device_buffer *buffer, rp_error *err);
/* Turns the one reference to a new buffer into a pin. */
void rp_device_buffer_pin_new(rp_device_buffer *buffer);
void rp_device_buffer_unpin(rp_device_buffer *buffer);

/* These three are for the holder of a pin. Returns false if another has donated it first. */
bool rp_device_buffer_donate(rp_device_buffer *buffer);
/* Takes back a donation, as long as no leaf was moved. */
void rp_device_buffer_reclaim(rp_device_buffer *buffer);
/* Whether a leaf may be moved out and written. Once true, it stays so. */
bool rp_device_buffer_can_give(const rp_device_buffer *buffer, size_t leaf);

bool rp_device_buffer_was_donated(const rp_device_buffer *buffer);

#endif
