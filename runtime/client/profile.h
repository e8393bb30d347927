/* Makes the profile of a run. */
#ifndef RP_RUNTIME_CLIENT_PROFILE_H
#define RP_RUNTIME_CLIENT_PROFILE_H

#include "runtime/client/platform.h"

/* Allocates all that the profile will need, and sets launch->times. */
RP_MUST_USE rp_status rp_profile_begin(rp_executable *executable, rp_launch *launch,
                                       rp_profile **out, const rp_env *env);
/* Fills it in from a complete run, which took `elapsed` nanoseconds from the call. */
void rp_profile_end(rp_profile *profile, const rp_launch *launch, uint64_t elapsed);

#endif
