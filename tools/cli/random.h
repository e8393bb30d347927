/* Made-up values, for --random. */
#ifndef RP_TOOLS_CLI_RANDOM_H
#define RP_TOOLS_CLI_RANDOM_H

#include <reprise/literal.h>

/* Floats are uniform in (-1, 1), and integers in 0 to 7, so that they serve as indices and counts.
 * The values depend on the seed, the parameter's number and the dimensions, and not on layouts. */
RP_MUST_USE rp_status cli_random_literal(const rp_shape *shape, uint64_t seed, uint64_t parameter,
                                         const rp_options *opts, rp_literal **out, rp_error *err);

#endif
