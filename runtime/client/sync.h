/* What threads need of the system: clocks, waiting, locks that survive a fork, and starting. */
#ifndef RP_RUNTIME_CLIENT_SYNC_H
#define RP_RUNTIME_CLIENT_SYNC_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define RP_NEVER UINT64_MAX /* a deadline */

/* Nanoseconds on the monotonic clock. The coarse reading is cheaper, and lags by up to a tick. */
uint64_t rp_now(void);
uint64_t rp_now_coarse(void);
/* The deadline `nanoseconds` from now, or RP_NEVER if that is past the end of the clock. */
uint64_t rp_deadline_in(uint64_t nanoseconds);

static inline void rp_reference_add(atomic_long *references) {
  atomic_fetch_add_explicit(references, 1, memory_order_relaxed);
}
/* Whether that was the last one. */
static inline bool rp_reference_drop(atomic_long *references) {
  return atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

/* Lets threads sleep until a condition on atomics holds. Zeroed, it is ready for use. */
typedef struct {
  _Atomic uint32_t word; /* twice the number of rings, plus one if somebody may be asleep */
} rp_bell;

/* Returns true once ready(context) does, or false at the deadline. Spins before it sleeps. */
bool rp_bell_wait(rp_bell *bell, bool (*ready)(const void *context), const void *context,
                  uint64_t spin_ns, uint64_t deadline);
/* For whoever has made a condition true. It makes no system call unless somebody sleeps, and a
 * signal handler may call it. */
void rp_bell_ring(rp_bell *bell);

/* A mutex that no other thread holds at a fork, so that the child finds what it guards whole.
 * A thread holds one at a time, and runs no callback while it does. */
typedef struct rp_lock {
  pthread_mutex_t mutex;
  struct rp_lock *next, **link;
  void (*in_child)(void *context);
  void *context;
} rp_lock;

/* `in_child`, if not NULL, is called in the child of each fork, to forget the parent's threads. */
void rp_lock_init(rp_lock *lock, void (*in_child)(void *context), void *context);
void rp_lock_destroy(rp_lock *lock);
static inline void rp_lock_take(rp_lock *lock) { pthread_mutex_lock(&lock->mutex); }
static inline void rp_lock_drop(rp_lock *lock) { pthread_mutex_unlock(&lock->mutex); }

/* The number of forks between the first process that made a lock and this one. */
unsigned rp_fork_depth(void);

/* Starts a joinable thread that takes no asynchronous signals. Returns 0 or an errno value. */
int rp_thread_start(pthread_t *thread, const char *name, void *(*body)(void *), void *context);
/* The CPUs in the calling thread's affinity mask. */
int rp_cpu_count(void);

#endif
