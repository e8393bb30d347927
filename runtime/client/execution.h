/* One call of rp_execute, from its checks to its end. */
#ifndef RP_RUNTIME_CLIENT_EXECUTION_H
#define RP_RUNTIME_CLIENT_EXECUTION_H

#include "runtime/client/executable.h"
#include "runtime/client/launch.h"

typedef struct {
  rp_device_buffer *given;     /* pinned */
  rp_device_buffer *converted; /* NULL, or a pinned copy in the layouts of the parameter */
  rp_literal *recorded;        /* NULL, or its value before the run */
  size_t first_leaf;           /* in launch.arguments */
  bool donated;                /* by this run */
} rp_run_argument;

typedef struct {
  rp_work work; /* `done` is NULL unless it goes into a stream */
  rp_launch launch;
  rp_executable *executable;
  rp_device_buffer *result; /* pinned */
  rp_allocator allocator;
  bool own_allocator; /* the caller gave it */
  bool begun;         /* donated memory may have been taken */
  uint64_t called_at; /* if it is profiled */
  rp_profile *profile, **profile_out;
  size_t size, argument_count;
  rp_run_argument arguments[];
} rp_execution;

/* Pins the arguments, which have passed the checks, and makes a result with empty leaves. */
RP_MUST_USE rp_status rp_execution_new(rp_executable *executable, rp_device *device,
                                       rp_device_buffer *const *arguments,
                                       const rp_execute_options *options, rp_execution **out,
                                       const rp_env *env);
/* Allocates and starts the run, once its arguments are ready. */
RP_MUST_USE rp_status rp_execution_perform(rp_execution *execution, rp_stream *stream,
                                           const rp_env *env);
/* For a run that is complete, or will never start. After a success it is recorded and profiled. */
void rp_execution_end(rp_execution *execution, rp_status status);
/* Gives the caller back what it donated, unless the run has begun. */
void rp_execution_reclaim(rp_execution *execution);

#endif
