/* Places in a text: white space, and messages that point at a column. */
#include <stdio.h>
#include <string.h>

#include "codec/text/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0" /* what a browser's copy leaves in place of indentation */

enum { CONTEXT = 60 }; /* the characters shown on either side of a fault */

static bool starts_with(const char *at, const char *end, const char *text) {
  return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

static bool ends_line(char c) { return c == '\n' || c == '\r'; }
static bool continues_character(char c) { return (c & 0xc0) == 0x80; }

rp_cursor rp_cursor_make(rp_bytes text) {
  const char *start = text.size ? text.data : "", *end = start + text.size;
  if (starts_with(start, end, BYTE_ORDER_MARK)) start += strlen(BYTE_ORDER_MARK);
  return (rp_cursor){start, start, end};
}

int rp_cursor_skip(rp_cursor *cursor) {
  const char *at = cursor->at, *end = cursor->end;
  while (at < end) {
    if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
      at++;
    } else if (starts_with(at, end, "//")) {
      while (at < end && !ends_line(*at)) at++;
    } else if (starts_with(at, end, "/*")) {
      const char *close = memmem(at + 2, (size_t)(end - at - 2), "*/", 2);
      if (!close) break;
      at = close + 2;
    } else if (starts_with(at, end, NO_BREAK_SPACE)) {
      at += strlen(NO_BREAK_SPACE);
    } else {
      break;
    }
  }
  cursor->at = at;
  return at < end ? (unsigned char)*at : -1;
}

/* Copies up to `limit` characters of a line, in a form that is safe on a terminal. */
static int show_line(char *to, const char *at, const char *end, int limit) {
  int length = 0;
  for (; at < end && !ends_line(*at) && length < limit; at++) {
    if (continues_character(*at)) continue;
    to[length++] = *at == '\t' ? ' ' : *at >= ' ' && *at <= '~' ? *at : '?';
  }
  return length;
}

rp_status rp_cursor_locate(const rp_cursor *cursor, const char *where, rp_status status,
                           const rp_env *env) {
  if (status == RP_OK || !env->error) return status;
  size_t line = 1, column = 1;
  for (const char *at = cursor->start; at < where; at++) {
    if (!ends_line(*at)) {
      column += !continues_character(*at);
    } else if (!starts_with(at, cursor->end, "\r\n")) {
      line++;
      column = 1;
    }
  }
  const char *first = where;
  for (int back = 0; first > cursor->start && !ends_line(first[-1]) && back < CONTEXT; first--)
    back += !continues_character(first[-1]);

  char shown[2 * CONTEXT], cause[sizeof env->error->message];
  int before = show_line(shown, first, where, CONTEXT);
  int length = before + show_line(shown + before, where, cursor->end, CONTEXT);
  memcpy(cause, env->error->message, sizeof cause);
  return rp_fail(env, status, "line %zu, column %zu: %.1500s\n  %.*s\n  %*s^", line, column, cause,
                 length, shown, before, "");
}
