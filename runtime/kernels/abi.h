/* How a kernel is called, be it from the library or generated.
 *
 * Everything in this folder can be pasted into generated C. It uses libc and libm alone, no heap
 * and no mutable globals, and includes only its neighbours and headers that keep the same rules. */
#ifndef RP_RUNTIME_KERNELS_ABI_H
#define RP_RUNTIME_KERNELS_ABI_H

#include <stdint.h>

/* The most elements that one application of a region takes. */
#define RP_LANES 256

/* One of the pieces of a kernel's work. No two tasks run at once with the same `worker`. */
typedef void rp_task_fn(const void *context, int64_t task, int worker);

/* What a kernel may ask of whoever runs it. */
typedef struct rp_host {
  /* Runs tasks 0 to count-1, in any order, and returns when all are done. How work is cut into
   * tasks must not change the bits of a result. A task does not call this. */
  void (*parallel)(const struct rp_host *host, rp_task_fn *task, const void *context,
                   int64_t count);
  /* Returns nonzero, for the kernel to return, if the run must stop. Not for tasks. */
  int (*poll)(const struct rp_host *host);
  int workers; /* `worker` is below this */
} rp_host;

/* A `parallel` for a host that has only the calling thread. */
static inline __attribute__((unused)) void rp_run_in_turn(const rp_host *host, rp_task_fn *task,
                                                          const void *context, int64_t count) {
  (void)host;
  for (int64_t i = 0; i < count; i++) task(context, i, 0);
}

/* A computation on scalars that an op applies: a reducer, a comparator. */
typedef struct rp_region {
  /* Applies it to `count` lanes. in[p] is an array of parameter p's values, and out[r] one for
   * result r's; an output may be the very array of an input. A failure inside is the host's to
   * report. */
  void (*apply)(const struct rp_region *region, int worker, int64_t count, const void *const *in,
                void *const *out);
} rp_region;

typedef struct rp_call {
  /* The kernel's constants. They hold no pointers, so that they can be written out as C; only a
   * kernel outside this folder, such as a custom call, may keep pointers here. */
  const void *params;
  /* The operands, then the results. Each is dense, row-major, and aligned for its element type; a
   * result overlaps nothing unless the kernel was selected as in-place. */
  void *const *buffers;
  /* 64-byte aligned and uninitialized: the shared part, then one part for each worker. */
  char *scratch;
  const rp_region *const *regions; /* one for each of the instruction's callees */
  const rp_host *host;
} rp_call;

/* Returns 0, or an rp_status. */
typedef int rp_kernel_fn(const rp_call *call);

#endif
