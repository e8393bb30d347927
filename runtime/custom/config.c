#include "runtime/custom/config.h"

#include <string.h>

typedef struct {
  const char *at, *end;
} cursor;

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }

static void skip_spaces(cursor *text) {
  while (text->at < text->end && is_one_of(*text->at, " \t\r\n")) text->at++;
}

static bool take(cursor *text, const char *word) {
  size_t length = strlen(word);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, word, length) != 0) return false;
  text->at += length;
  return true;
}

/* Moves past the comma that ends this entry, if there is one. */
static bool next_entry(cursor *text) {
  int64_t depth = 0;
  for (bool quoted = false; text->at < text->end && depth >= 0;) {
    char c = *text->at++;
    if (quoted && c == '\\' && text->at < text->end) text->at++;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (c == ',' && depth == 0) return true;
    if (c == '-') take(text, ">"); /* an arrow closes nothing */
    depth += is_one_of(c, "{[(<") - is_one_of(c, "}])>");
  }
  return false;
}

static bool take_key(cursor *text, const char *name) {
  skip_spaces(text);
  bool quoted = take(text, "\"");
  if (!take(text, name) || (quoted && !take(text, "\""))) return false;
  skip_spaces(text);
  return take(text, "=") || take(text, ":");
}

static bool take_value(cursor *text, int64_t *out) {
  skip_spaces(text);
  *out = take(text, "true");
  if (!*out && !take(text, "false")) {
    bool negative = take(text, "-");
    const char *first = text->at;
    for (; text->at < text->end && is_one_of(*text->at, "0123456789"); text->at++) {
      if (*out > (INT64_MAX - 9) / 10) return false;
      *out = *out * 10 + (*text->at - '0');
    }
    if (text->at == first) return false;
    if (negative) *out = -*out;
  }
  skip_spaces(text);
  return text->at < text->end && is_one_of(*text->at, ":,}");
}

bool rp_config_integer(rp_bytes config, const char *name, int64_t *out) {
  if (config.size == 0) return false;
  cursor text = {config.data, (const char *)config.data + config.size};
  skip_spaces(&text);
  if (!take(&text, "{")) return false;
  do {
    cursor entry = text;
    if (take_key(&entry, name)) return take_value(&entry, out);
  } while (next_entry(&text));
  return false;
}
