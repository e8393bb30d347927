#include "runtime/client/stream.h"

#include "runtime/client/client.h"

rp_status rp_stream_open(rp_stream *stream, rp_device *device, const rp_env *env) {
  *stream = (rp_stream){.device = device};
  return device->client->platform->stream_open(stream, env);
}

void rp_stream_close(rp_stream *stream) {
  if (!stream->native) return;
  const rp_platform *platform = stream->device->client->platform;
  platform->stream_stop(stream);
  platform->stream_close(stream);
  rp_event_release(stream->failure);
}

rp_status rp_stream_create(rp_client *client, int device, rp_stream **out, rp_error *err) {
  *out = NULL;
  rp_env env = rp_client_env(client, err);
  rp_device *found;
  RP_TRY(rp_client_device(client, device, &found, err));
  rp_stream *stream = rp_object_new(client, sizeof *stream);
  if (!stream) return rp_fail_memory(&env);
  rp_status status = rp_stream_open(stream, found, &env);
  if (status == RP_OK)
    *out = stream;
  else
    rp_stream_free(stream);
  return status;
}

void rp_stream_free(rp_stream *stream) {
  if (!stream) return;
  rp_stream_close(stream);
  rp_object_free(stream->device->client, stream, sizeof *stream);
}

rp_status rp_stream_check(const rp_stream *stream, rp_error *err) {
  static const char unusable[] = "stream is uninitialized or in an error state";
  if (!stream->native) return rp_error_set(err, RP_INVALID, unusable);
  const rp_event *failure = stream->failure;
  if (!failure) return RP_OK;
  return rp_error_set(err, failure->error.status, "%s: %s", unusable, failure->error.message);
}

rp_status rp_stream_submit(rp_stream *stream, rp_work *work, const rp_env *env) {
  stream->pending++;
  rp_status status = stream->device->client->platform->submit(stream, work, env);
  if (status != RP_OK) stream->pending--;
  return status;
}

rp_status rp_work_perform(rp_work *work, rp_stream *stream) {
  rp_env env = rp_client_env(stream->device->client, &work->done->error);
  RP_TRY(rp_stream_check(stream, env.error));
  /* An event is still pending here if the platform waits for it on the device. */
  for (size_t i = 0; i < work->wait_count; i++)
    if (rp_event_is_ready(work->waits[i])) RP_TRY(rp_event_outcome(work->waits[i], env.error));
  return work->perform ? work->perform(work, stream, &env) : RP_OK;
}

void rp_work_finish(rp_work *work, rp_stream *stream, rp_status status) {
  rp_event *done = work->done;
  done->error.status = status;
  if (status != RP_OK && work->fails_stream && !stream->failure)
    stream->failure = rp_event_retain(done);
  work->dispose(work);
  stream->pending--;
  rp_event_set(done);
  rp_event_release(done);
}

/* The work behind the public functions: a wait, a call, or neither. */
typedef struct {
  rp_work work;
  rp_event *event;
  rp_status (*function)(void *context, rp_error *err);
  void *context;
} marker;

static rp_status call_function(rp_work *work, rp_stream *stream, const rp_env *env) {
  (void)stream;
  const marker *call = (const marker *)work;
  rp_status status = call->function(call->context, env->error);
  if (status != RP_OK && !env->error->message[0])
    return rp_fail(env, status, "a function called by a stream failed");
  return status;
}

static void dispose_marker(rp_work *work) {
  rp_event_release(((marker *)work)->event);
  rp_object_free(work->done->client, work, sizeof(marker));
}

/* `out`, if not NULL, receives the marker's own event. */
static rp_status mark(rp_stream *stream, marker model, rp_event **out, rp_error *err) {
  if (out) *out = NULL;
  RP_TRY(rp_stream_check(stream, err));
  rp_client *client = stream->device->client;
  rp_env env = rp_client_env(client, err);
  rp_event *done;
  RP_TRY(rp_event_new(client, &done, &env));
  marker *added = rp_object_new(client, sizeof *added);
  if (!added) {
    rp_event_release(done);
    return rp_fail_memory(&env);
  }
  *added = model;
  added->work = (rp_work){.perform = model.function ? call_function : NULL,
                          .dispose = dispose_marker,
                          .waits = &added->event,
                          .wait_count = rp_event_retain(model.event) != NULL,
                          .done = rp_event_retain(done),
                          .fails_stream = true};
  rp_status status = rp_stream_submit(stream, &added->work, &env);
  if (status != RP_OK) {
    dispose_marker(&added->work);
    rp_event_release(done);
  } else if (out) {
    *out = rp_event_retain(done);
  }
  rp_event_release(done);
  return status;
}

rp_status rp_stream_call(rp_stream *stream, rp_status (*function)(void *context, rp_error *err),
                         void *context, rp_error *err) {
  return mark(stream, (marker){.function = function, .context = context}, NULL, err);
}

rp_status rp_stream_wait_for(rp_stream *stream, rp_event *event, rp_error *err) {
  return mark(stream, (marker){.event = event}, NULL, err);
}

rp_status rp_stream_record(rp_stream *stream, rp_event **out, rp_error *err) {
  return mark(stream, (marker){0}, out, err);
}

rp_status rp_stream_synchronize(rp_stream *stream, rp_error *err) {
  rp_event *event;
  RP_TRY(rp_stream_record(stream, &event, err));
  rp_status status = rp_event_wait(event, err);
  rp_event_release(event);
  return status;
}
