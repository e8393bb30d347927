/* A profile's steps, for people and as JSON. */
#ifndef RP_TOOLS_CLI_PROFILE_H
#define RP_TOOLS_CLI_PROFILE_H

#include <reprise/executable.h>

#include "json.h"

void cli_print_profile(const rp_profile *profile);
json_t *cli_profile_json(const rp_profile *profile);

#endif
