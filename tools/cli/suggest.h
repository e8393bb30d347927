/* Finds what a mistyped word was meant to be. */
#ifndef RP_TOOLS_CLI_SUGGEST_H
#define RP_TOOLS_CLI_SUGGEST_H

#include <stddef.h>

/* Start with {.typed = word}, offer each candidate, and read `best`: NULL if none is close. */
typedef struct {
  const char *typed, *best;
  size_t distance;
} cli_suggestion;

void cli_offer(cli_suggestion *suggestion, const char *candidate);

#endif
