/* A summary of an array's values. */
#ifndef RP_TOOLS_CLI_STATISTICS_H
#define RP_TOOLS_CLI_STATISTICS_H

#include <reprise/literal.h>

/* Of the elements within the present sizes. A complex number counts by its magnitude. */
typedef struct {
  uint64_t count, finite, zeros, nans, infinities;
  double min, max, mean, deviation; /* of the finite ones, if there are any */
} cli_statistics;

cli_statistics cli_statistics_of(const rp_literal *array);

#endif
