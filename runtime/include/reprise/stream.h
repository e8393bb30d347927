/* Streams and events. A stream does its work in order, apart from the caller's thread; an event is
 * the outcome of one piece of work, which others can wait for.
 *
 * Most programs need neither: each device has streams of its own, and a run waits for its own
 * arguments, whichever stream makes them. */
#ifndef REPRISE_STREAM_H
#define REPRISE_STREAM_H

#include <reprise/client.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A counted reference. */
typedef struct rp_event rp_event;

/* Adds a reference and returns it. Both functions accept NULL. */
RP_API rp_event *rp_event_retain(rp_event *event);
RP_API void rp_event_release(rp_event *event);
/* Whether the work has ended, well or badly. */
RP_API bool rp_event_is_ready(const rp_event *event);
/* Blocks until it has, and gives its status and message. */
RP_API RP_MUST_USE rp_status rp_event_wait(rp_event *event, rp_error *err);

typedef struct rp_stream rp_stream;

RP_API RP_MUST_USE rp_status rp_stream_create(rp_client *client, int device, rp_stream **out,
                                              rp_error *err);
/* Waits for the stream's work first; so that work must not call it. Accepts NULL. */
RP_API void rp_stream_free(rp_stream *stream);

/* A run that fails does not harm its stream. The next two functions can make a stream *fail*: then
 * the work behind them fails too, and new work is refused. */

/* Queues a call of `function` on a thread of the library. If it returns a failure, with a message
 * in its `err`, the stream fails. It is not called if the stream has failed before. */
RP_API RP_MUST_USE rp_status rp_stream_call(rp_stream *stream,
                                            rp_status (*function)(void *context, rp_error *err),
                                            void *context, rp_error *err);
/* Makes later work wait for an event of any stream. If the event fails, so does this stream. */
RP_API RP_MUST_USE rp_status rp_stream_wait_for(rp_stream *stream, rp_event *event, rp_error *err);
/* Gives an event that is ready once the work queued so far has ended. The caller releases it. */
RP_API RP_MUST_USE rp_status rp_stream_record(rp_stream *stream, rp_event **out, rp_error *err);
/* Blocks until the work queued so far has ended. Fails if the stream has. */
RP_API RP_MUST_USE rp_status rp_stream_synchronize(rp_stream *stream, rp_error *err);

#ifdef __cplusplus
}
#endif
#endif
