/* The checks of rp_execute, for those that call it with buffers of their own making. */
#ifndef RP_RUNTIME_CLIENT_EXECUTE_H
#define RP_RUNTIME_CLIENT_EXECUTE_H

#include "runtime/client/platform.h"

/* Copies and checks a caller's options, and finds the device that they lead to from `usual`. */
RP_MUST_USE rp_status rp_execute_place(rp_device *usual, const rp_execute_options *opts,
                                       rp_execute_options *options, rp_device **device,
                                       rp_error *err);
RP_MUST_USE rp_status rp_execute_check_count(size_t wanted, size_t given, rp_error *err);
/* Drops, and sets to NULL, the result and profile of a run whose caller has failed after all. */
void rp_execute_discard(rp_device_buffer **result, const rp_execute_options *options);

#endif
