/* The threads behind rp_host.parallel. */
#ifndef RP_RUNTIME_CLIENT_HOST_POOL_H
#define RP_RUNTIME_CLIENT_HOST_POOL_H

#include "codec/base/env.h"
#include "runtime/kernels/abi.h"

#define RP_MAX_WORKERS 1024

typedef struct rp_pool rp_pool;

/* `workers` counts the caller. Threads start when there first is a task for them. */
RP_MUST_USE rp_status rp_pool_create(int workers, rp_pool **out, const rp_env *env);
/* Ends the threads. Calls in progress, and later ones, go on in their callers alone. */
void rp_pool_stop(rp_pool *pool);
void rp_pool_free(rp_pool *pool);

/* Runs tasks 0 to count-1 in the caller's floating-point mode, with the caller as worker 0. The
 * threads serve one caller at a time; another works alone until they are free. */
void rp_pool_run(rp_pool *pool, rp_task_fn *task, const void *context, int64_t count);

#endif
