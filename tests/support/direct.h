/* Runs a selected kernel by itself, with no plan around it. */
#ifndef RP_TESTS_SUPPORT_DIRECT_H
#define RP_TESTS_SUPPORT_DIRECT_H

#include "runtime/select/select.h"

/* Gives it scratch of exactly the size that it asked for, full of NaNs. Tasks run one at a time,
 * the last first, each as the next of `workers` workers. */
void run_directly(const rp_kernel *kernel, void *const *buffers, int workers);

/* A number below `bound`, from a sequence that *state fixes. */
int64_t draw_below(uint64_t *state, int64_t bound);

#endif
