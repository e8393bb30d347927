/* The parts of the host platform. */
#ifndef RP_RUNTIME_CLIENT_HOST_HOST_H
#define RP_RUNTIME_CLIENT_HOST_HOST_H

#include "runtime/client/host/pool.h"
#include "runtime/client/launch.h"

/* client->native */
typedef struct {
  rp_pool *pool;
  rp_client_options options; /* with the defaults filled in, and no folder */
  rp_lock lock;
  struct rp_spare_stream *spare_streams; /* under the lock: those that no run is using */
  bool stopped;                          /* under the lock */
} rp_host_state;

typedef struct {
  rp_program *program;
  rp_compile_options options; /* with no layouts */
} rp_host_program;

typedef struct {
  rp_run run; /* first, since kernels are given its first member */
  rp_launch *launch;
  rp_pool *pool;
} rp_host_run;

/* queue.c: a stream is a queue and a thread, which starts with the first work. */
rp_status rp_host_stream_open(rp_stream *stream, const rp_env *env);
void rp_host_stream_stop(rp_stream *stream);
void rp_host_stream_close(rp_stream *stream);
rp_status rp_host_submit(rp_stream *stream, rp_work *work, const rp_env *env);

/* steps.c: runs a program's steps on several streams, and returns when all have ended. */
RP_MUST_USE rp_status rp_host_run_steps(const rp_host_run *run, const rp_env *env);
void rp_host_close_spare_streams(rp_client *client);
/* Gives each step a stream from 0 to options->streams - 1. */
void rp_host_assign_streams(const rp_program *program, const rp_compile_options *options,
                            uint8_t *streams);

#endif
