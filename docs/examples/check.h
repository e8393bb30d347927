/* What the longer examples share: they stop at the first error. */
#ifndef EXAMPLES_CHECK_H
#define EXAMPLES_CHECK_H

#include <reprise/base.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rp_error err;

static inline void check(rp_status status) {
  if (status == RP_OK) return;
  fprintf(stderr, "%s\n", err.message);
  exit(1);
}

static inline rp_bytes text(const char *string) { return (rp_bytes){string, strlen(string)}; }

#endif
