#include "runtime/client/device_buffer.h"

#include "runtime/client/client.h"

enum { DONATED = 1, PIN = 2 };

rp_status rp_shared_shape_new(rp_client *client, const rp_shape *shape, rp_shared_shape **out,
                              const rp_env *env) {
  *out = NULL;
  rp_shared_shape *shared = rp_object_new(client, sizeof *shared);
  if (!shared) return rp_fail_memory(env);
  *shared = (rp_shared_shape){.references = 1,
                              .client = client,
                              .arena = rp_object_arena(client),
                              .leaf_count = rp_leaf_count(shape)};
  if (!rp_shape_clone(&shared->arena, shape, &shared->shape)) {
    rp_shared_shape_release(shared);
    return rp_fail_memory(env);
  }
  *out = shared;
  return RP_OK;
}

void rp_shared_shape_release(rp_shared_shape *shared) {
  if (!shared || !rp_reference_drop(&shared->references)) return;
  rp_arena_free(&shared->arena);
  rp_object_free(shared->client, shared, sizeof *shared);
}

static size_t buffer_size(size_t leaf_count) {
  return sizeof(rp_device_buffer) + leaf_count * sizeof(rp_memory *);
}

/* Its leaves are NULL. */
static rp_device_buffer *new_bare(rp_device *device, rp_shared_shape *shared, const rp_shape *shape,
                                  size_t leaf_count) {
  rp_device_buffer *buffer = rp_object_new(device->client, buffer_size(leaf_count));
  if (!buffer) return NULL;
  rp_reference_add(&shared->references);
  *buffer = (rp_device_buffer){.references = 1,
                               .device = device,
                               .shared = shared,
                               .shape = shape,
                               .leaf_count = leaf_count};
  for (size_t i = 0; i < leaf_count; i++) buffer->leaves[i] = NULL;
  return buffer;
}

rp_status rp_device_buffer_new(rp_device *device, rp_shared_shape *shape, rp_device_buffer **out,
                               const rp_env *env) {
  *out = NULL;
  rp_device_buffer *buffer = new_bare(device, shape, &shape->shape, shape->leaf_count);
  if (!buffer) return rp_fail_memory(env);
  for (size_t i = 0; i < buffer->leaf_count; i++)
    if (rp_memory_new(device->client, &buffer->leaves[i], env) != RP_OK) {
      rp_device_buffer_release(buffer);
      return RP_NO_MEMORY;
    }
  *out = buffer;
  return RP_OK;
}

rp_status rp_device_buffer_of_shape(rp_device *device, const rp_shape *shape,
                                    rp_device_buffer **out, const rp_env *env) {
  *out = NULL;
  rp_shared_shape *shared;
  RP_TRY(rp_shared_shape_new(device->client, shape, &shared, env));
  rp_status status = rp_device_buffer_new(device, shared, out, env);
  rp_shared_shape_release(shared);
  return status;
}

rp_device_buffer *rp_device_buffer_retain(rp_device_buffer *buffer) {
  if (buffer) rp_reference_add(&buffer->references);
  return buffer;
}

static void drop_leaves(rp_device_buffer *buffer) {
  for (size_t i = 0; i < buffer->leaf_count; i++) {
    rp_memory_release(buffer->leaves[i]);
    buffer->leaves[i] = NULL;
  }
}

void rp_device_buffer_release(rp_device_buffer *buffer) {
  if (!buffer || !rp_reference_drop(&buffer->references)) return;
  drop_leaves(buffer);
  rp_event_release(buffer->event);
  rp_shared_shape_release(buffer->shared);
  rp_object_free(buffer->device->client, buffer, buffer_size(buffer->leaf_count));
}

static rp_status refuse_donated(rp_error *err) {
  return rp_error_set(err, RP_INVALID, "the buffer was donated to a run, and has no value now");
}

rp_status rp_device_buffer_pin(rp_device_buffer *buffer, rp_error *err) {
  unsigned long pins = atomic_load_explicit(&buffer->pins, memory_order_relaxed);
  do {
    if (pins & DONATED) return refuse_donated(err);
  } while (!atomic_compare_exchange_weak(&buffer->pins, &pins, pins + PIN));
  rp_device_buffer_retain(buffer);
  return RP_OK;
}

void rp_device_buffer_pin_new(rp_device_buffer *buffer) {
  atomic_store_explicit(&buffer->pins, PIN, memory_order_relaxed);
}

void rp_device_buffer_unpin(rp_device_buffer *buffer) {
  if (atomic_fetch_sub(&buffer->pins, PIN) == (PIN | DONATED)) drop_leaves(buffer);
  rp_device_buffer_release(buffer);
}

bool rp_device_buffer_donate(rp_device_buffer *buffer) {
  return !(atomic_fetch_or(&buffer->pins, DONATED) & DONATED);
}

void rp_device_buffer_reclaim(rp_device_buffer *buffer) { buffer->pins &= ~(unsigned long)DONATED; }

bool rp_device_buffer_can_give(const rp_device_buffer *buffer, size_t leaf) {
  return buffer->pins == (PIN | DONATED) && rp_memory_is_exclusive(buffer->leaves[leaf]);
}

bool rp_device_buffer_was_donated(const rp_device_buffer *buffer) { return buffer->pins & DONATED; }

/* A buffer over the leaves of a pinned one, from `first` on, or NULL. */
static rp_device_buffer *new_view(rp_device_buffer *whole, const rp_shape *shape, size_t first) {
  rp_device_buffer *view = new_bare(whole->device, whole->shared, shape, rp_leaf_count(shape));
  if (!view) return NULL;
  view->event = rp_event_retain(whole->event);
  for (size_t i = 0; i < view->leaf_count; i++)
    view->leaves[i] = rp_memory_retain(whole->leaves[first + i]);
  return view;
}

/* Makes a view for each of `shapes`, which divide the leaves between them; or makes none. */
static rp_status split(rp_device_buffer *whole, const rp_shape *shapes, size_t count,
                       rp_device_buffer **views, rp_error *err) {
  RP_TRY(rp_device_buffer_pin(whole, err));
  size_t made = 0;
  for (size_t first = 0; made < count; first += views[made++]->leaf_count)
    if (!(views[made] = new_view(whole, &shapes[made], first))) break;
  rp_env env = rp_client_env(whole->device->client, err);
  rp_device_buffer_unpin(whole);
  if (made == count) return RP_OK;
  while (made--) {
    rp_device_buffer_release(views[made]);
    views[made] = NULL;
  }
  return rp_fail_memory(&env);
}

rp_status rp_device_buffer_share(rp_device_buffer *buffer, rp_device_buffer **out, rp_error *err) {
  *out = NULL;
  return split(buffer, buffer->shape, 1, out, err);
}

rp_status rp_device_buffer_untuple(rp_device_buffer *tuple, rp_device_buffer **elements,
                                   size_t count, rp_error *err) {
  for (size_t i = 0; i < count; i++) elements[i] = NULL;
  if (tuple->shape->type != RP_TYPE_TUPLE || (size_t)tuple->shape->count != count)
    return rp_error_set(err, RP_INVALID, "%s is not a tuple of %zu elements",
                        rp_shape_brief(tuple->shape).text, count);
  return split(tuple, tuple->shape->elements, count, elements, err);
}

const rp_shape *rp_device_buffer_shape(const rp_device_buffer *buffer) { return buffer->shape; }
int rp_device_buffer_device(const rp_device_buffer *buffer) { return buffer->device->ordinal; }

bool rp_device_buffer_is_ready(const rp_device_buffer *buffer) {
  return !buffer->event || rp_event_is_ready(buffer->event);
}

rp_status rp_device_buffer_wait(rp_device_buffer *buffer, rp_error *err) {
  if (rp_device_buffer_was_donated(buffer)) return refuse_donated(err);
  return buffer->event ? rp_event_wait(buffer->event, err) : RP_OK;
}
