#include "quantity.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
  const char *name;
  double scale;
} unit;

bool cli_parse_integer(const char *text, uint64_t *value) {
  char *end;
  errno = 0;
  *value = strtoull(text, &end, 10);
  return isdigit((unsigned char)*text) && !*end && !errno;
}

/* Returns what follows the number, or NULL if there is none. */
static const char *parse_prefix(const char *text, double *value) {
  if (!isdigit((unsigned char)*text) && *text != '.') return NULL;
  char *end;
  *value = strtod(text, &end);
  return end != text && isfinite(*value) ? end : NULL;
}

bool cli_parse_number(const char *text, double *value) {
  const char *rest = parse_prefix(text, value);
  return rest && !*rest;
}

static bool parse_scaled(const char *text, const unit *units, uint64_t *out) {
  double value;
  const char *rest = parse_prefix(text, &value);
  if (!rest) return false;
  while (units->name && strcasecmp(rest, units->name) != 0) units++;
  value *= units->scale;
  if (value < 1 || value > 0x1p62) return false;
  *out = (uint64_t)value;
  return true;
}

bool cli_parse_size(const char *text, uint64_t *bytes) {
  static const unit units[] = {
      {"", 1},         {"B", 1},       {"K", 0x1p10},   {"KB", 0x1p10},  {"KiB", 0x1p10},
      {"M", 0x1p20},   {"MB", 0x1p20}, {"MiB", 0x1p20}, {"G", 0x1p30},   {"GB", 0x1p30},
      {"GiB", 0x1p30}, {"T", 0x1p40},  {"TB", 0x1p40},  {"TiB", 0x1p40}, {0}};
  return parse_scaled(text, units, bytes);
}

bool cli_parse_time(const char *text, uint64_t *nanoseconds) {
  static const unit units[] = {{"", 1e9}, {"ms", 1e6}, {"s", 1e9}, {"m", 6e10}, {"h", 36e11}, {0}};
  return parse_scaled(text, units, nanoseconds);
}

/* Three significant digits or more, in the largest unit that fits. */
static cli_phrase in_units(double value, const unit *units) {
  while (units[1].name && value >= units[1].scale) units++;
  value /= units->scale;
  int decimals = units->scale == 1 || value >= 100 ? 0 : value >= 10 ? 1 : 2;
  cli_phrase phrase;
  snprintf(phrase.text, sizeof phrase.text, "%.*f %s", decimals, value, units->name);
  return phrase;
}

cli_phrase cli_size(uint64_t bytes) {
  static const unit units[] = {{"B", 1},        {"KiB", 0x1p10}, {"MiB", 0x1p20},
                               {"GiB", 0x1p30}, {"TiB", 0x1p40}, {0}};
  return in_units((double)bytes, units);
}

cli_phrase cli_time(double nanoseconds) {
  static const unit units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {0}};
  return in_units(nanoseconds, units);
}

cli_phrase cli_count(uint64_t count, const char *noun) {
  cli_phrase phrase;
  snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
  return phrase;
}
