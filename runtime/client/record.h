/* Keeps runs as bundles, for a client with a record_directory. */
#ifndef RP_RUNTIME_CLIENT_RECORD_H
#define RP_RUNTIME_CLIENT_RECORD_H

#include "runtime/client/execution.h"

/* Keeps the arguments as they are before the run. */
RP_MUST_USE rp_status rp_record_begin(rp_execution *execution, const rp_env *env);
/* Writes the bundle of a run that succeeded, or warns that it could not; and drops what was kept.
 */
void rp_record_end(rp_execution *execution, rp_status status);

#endif
