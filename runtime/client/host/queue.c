#include <string.h>

#include "runtime/client/host/host.h"

/* Bridges the gap between the runs of a caller that waits for each before it starts the next. */
enum { SPIN_NS = 20 * 1000 };

typedef struct {
  rp_stream *stream;
  rp_bell bell;
  rp_lock lock; /* for changing the rest */
  _Atomic(rp_work *) first;
  rp_work *last;
  atomic_bool stopped;
  bool has_thread;
  pthread_t thread;
} queue;

static bool has_news(const void *context) {
  const queue *own = context;
  return own->first || own->stopped;
}

/* NULL once the queue is stopped and empty. */
static rp_work *next_work(queue *own) {
  rp_bell_wait(&own->bell, has_news, own, SPIN_NS, RP_NEVER);
  rp_lock_take(&own->lock);
  rp_work *work = own->first;
  if (work) own->first = work->next;
  rp_lock_drop(&own->lock);
  return work;
}

static void *serve(void *context) {
  queue *own = context;
  for (rp_work *work; (work = next_work(own));) {
    for (size_t i = 0; i < work->wait_count; i++) rp_event_wait_until(work->waits[i], RP_NEVER);
    rp_work_finish(work, own->stream, rp_work_perform(work, own->stream));
  }
  return NULL;
}

rp_status rp_host_submit(rp_stream *stream, rp_work *work, const rp_env *env) {
  queue *own = stream->native;
  work->next = NULL;
  rp_lock_take(&own->lock);
  bool stopped = own->stopped;
  int failure = 0;
  if (!stopped && !own->has_thread) {
    failure = rp_thread_start(&own->thread, "reprise stream", serve, own);
    own->has_thread = !failure;
  }
  if (!stopped && !failure) {
    if (own->first)
      own->last->next = work;
    else
      own->first = work;
    own->last = work;
  }
  rp_lock_drop(&own->lock);
  if (stopped) return rp_fail(env, RP_CANCELLED, "the client was closed");
  if (failure) return rp_fail(env, RP_ENVIRONMENT, "cannot start a thread: %s", strerror(failure));
  rp_bell_ring(&own->bell);
  return RP_OK;
}

/* The parent's work stays the parent's. Here its events count as failed. */
static void forget_thread(void *context) {
  queue *own = context;
  own->has_thread = false;
  own->first = NULL;
  own->stream->pending = 0;
}

rp_status rp_host_stream_open(rp_stream *stream, const rp_env *env) {
  queue *own = rp_alloc(&env->allocator, sizeof *own);
  if (!own) return rp_fail_memory(env);
  *own = (queue){.stream = stream};
  rp_lock_init(&own->lock, forget_thread, own);
  stream->native = own;
  return RP_OK;
}

void rp_host_stream_stop(rp_stream *stream) {
  queue *own = stream->native;
  rp_lock_take(&own->lock);
  bool had_thread = own->has_thread;
  own->has_thread = false;
  own->stopped = true;
  rp_lock_drop(&own->lock);
  rp_bell_ring(&own->bell);
  if (had_thread) pthread_join(own->thread, NULL);
}

void rp_host_stream_close(rp_stream *stream) {
  queue *own = stream->native;
  rp_lock_destroy(&own->lock);
  rp_free(&stream->device->client->env.allocator, own, sizeof *own);
}
