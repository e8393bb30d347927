/* Numbers with units, as people type and read them. */
#ifndef RP_TOOLS_CLI_QUANTITY_H
#define RP_TOOLS_CLI_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Each takes the whole of `text` or returns false. None accepts a sign. */
bool cli_parse_integer(const char *text, uint64_t *value);
bool cli_parse_number(const char *text, double *value);
/* K, M, G and T are powers of 1024, with or without "B" or "iB". */
bool cli_parse_size(const char *text, uint64_t *bytes);
/* Seconds, unless "ms", "m" or "h" follows. */
bool cli_parse_time(const char *text, uint64_t *nanoseconds);

/* Returned by value, so that a call can be a printf argument: cli_size(bytes).text. */
typedef struct {
  char text[64];
} cli_phrase;
cli_phrase cli_size(uint64_t bytes);
cli_phrase cli_time(double nanoseconds);
/* "1 case", "2 cases". */
cli_phrase cli_count(uint64_t count, const char *noun);

#endif
