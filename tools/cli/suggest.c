#include "suggest.h"

#include <stdint.h>
#include <string.h>

enum { LONGEST_WORD = 64 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b) {
  size_t rows = strlen(a), columns = strlen(b);
  if (rows > LONGEST_WORD || columns > LONGEST_WORD) return SIZE_MAX;
  uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
  for (size_t i = 0; i <= rows; i++) {
    for (size_t j = 0; j <= columns; j++) {
      size_t best = i + j;
      if (i && j) {
        best = least(cost[i - 1][j], cost[i][j - 1]) + 1;
        best = least(best, cost[i - 1][j - 1] + (size_t)(a[i - 1] != b[j - 1]));
      }
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = least(best, cost[i - 2][j - 2] + 1u);
      cost[i][j] = (uint8_t)best;
    }
  }
  return cost[rows][columns];
}

void cli_offer(cli_suggestion *suggestion, const char *candidate) {
  size_t length = strlen(suggestion->typed);
  size_t distance = edit_distance(suggestion->typed, candidate);
  size_t allowed = length > 4 ? 2 : 1;
  if (length >= 3 && strncmp(suggestion->typed, candidate, length) == 0)
    distance = least(distance, allowed);
  if (distance > allowed || (suggestion->best && distance >= suggestion->distance)) return;
  suggestion->best = candidate;
  suggestion->distance = distance;
}
