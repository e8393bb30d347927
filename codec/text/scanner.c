#include "codec/text/scanner.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct {
  rp_scanner *scanner;
  void (*parser)(rp_scanner *s, void *context);
  void *context;
} scan_call;

static rp_status run_parser(void *context) {
  scan_call *call = context;
  if (!setjmp(call->scanner->escape)) call->parser(call->scanner, call->context);
  return call->scanner->status;
}

static rp_status guard_results(void *context) {
  scan_call *call = context;
  return rp_arena_guard(call->scanner->arena, run_parser, call, call->scanner->env);
}

rp_status rp_scan(rp_cursor *cursor, rp_arena *arena, void (*parser)(rp_scanner *s, void *context),
                  void *context, const rp_env *env) {
  rp_scanner s = {.text = *cursor, .scratch = rp_arena_make(env), .env = env};
  s.arena = arena ? arena : &s.scratch;
  rp_status status =
      rp_arena_guard(&s.scratch, guard_results, &(scan_call){&s, parser, context}, env);
  for (int i = 0; i < s.literals.count; i++) rp_literal_release(s.literals.at[i]);
  rp_arena_free(&s.scratch);
  if (status == RP_OK) cursor->at = s.text.at;
  return status;
}

static _Noreturn void leave(rp_scanner *s, const char *where, rp_status status) {
  s->status = rp_cursor_locate(&s->text, where, status, s->env);
  longjmp(s->escape, 1);
}

void rp_scan_check(rp_scanner *s, const char *where, rp_status status) {
  if (status != RP_OK) leave(s, where, status);
}

void rp_scan_fail(rp_scanner *s, const char *where, const char *format, ...) {
  char message[1024];
  va_list rest;
  va_start(rest, format);
  vsnprintf(message, sizeof message, format, rest);
  va_end(rest);
  leave(s, where, rp_fail(s->env, RP_INVALID, "%s", message));
}

void rp_scan_expected(rp_scanner *s, const char *what) {
  int c = rp_peek(s);
  rp_word found = {s->text.at, 1};
  if (c < 0) rp_scan_fail(s, found.at, "expected %s, found the end of the text", what);
  if (rp_eat_text(s, "/*")) rp_scan_fail(s, found.at, "this comment is never closed");
  if (found.at == s->text.start && (rp_eat_text(s, "\xff\xfe") || rp_eat_text(s, "\xfe\xff")))
    rp_scan_fail(s, found.at, "the text is in UTF-16; save it as UTF-8");
  if (c < ' ' || c > '~') rp_scan_fail(s, found.at, "expected %s, found the byte 0x%02x", what, c);
  while ((c == '%' || rp_is_name_char(c)) && found.length < 40 &&
         found.at + found.length < s->text.end && rp_is_name_char(found.at[found.length]))
    found.length++;
  rp_scan_fail(s, found.at, "expected %s, found '%.*s'", what, RP_WORD(found));
}

rp_literal **rp_scan_hold(rp_scanner *s) {
  RP_PUSH(&s->scratch, s->literals, NULL);
  return &s->literals.at[s->literals.count - 1];
}

static int lower(int c) { return c >= 'A' && c <= 'Z' ? c | 32 : c; }

bool rp_word_matches(rp_word word, const char *text) {
  for (int i = 0; i < word.length; i++)
    if (!text[i] || lower(text[i]) != lower(word.at[i])) return false;
  return text[word.length] == '\0';
}

bool rp_is_word(rp_bytes text) {
  const char *at = text.data;
  for (size_t i = 0; i < text.size; i++)
    if (!rp_is_name_char(at[i])) return false;
  return text.size && rp_is_letter(at[0]);
}

void rp_expect(rp_scanner *s, char c) {
  if (!rp_eat(s, c)) rp_scan_expected(s, (char[]){'\'', c, '\'', '\0'});
}

bool rp_eat_text(rp_scanner *s, const char *text) {
  size_t length = strlen(text);
  const char *at = rp_here(s);
  if ((size_t)(s->text.end - at) < length || memcmp(at, text, length) != 0) return false;
  s->text.at += length;
  return true;
}

void rp_expect_text(rp_scanner *s, const char *text) {
  if (!rp_eat_text(s, text)) rp_scan_expected(s, rp_arena_format(&s->scratch, "'%s'", text));
}

static rp_word name_characters(const rp_scanner *s) {
  const char *at = s->text.at;
  while (at < s->text.end && rp_is_name_char(*at)) at++;
  return (rp_word){s->text.at, (int)RP_MIN(at - s->text.at, INT_MAX)};
}

rp_word rp_peek_word(rp_scanner *s) {
  int c = rp_peek(s);
  return rp_is_letter(c) ? name_characters(s) : (rp_word){s->text.at, 0};
}

bool rp_eat_word(rp_scanner *s, const char *text) {
  if (rp_peek(s) != text[0]) return false;
  rp_word word = name_characters(s);
  if (!rp_word_is(word, text)) return false;
  s->text.at += word.length;
  return true;
}

rp_word rp_scan_word(rp_scanner *s, const char *what) {
  rp_word word = rp_peek_word(s);
  if (!word.length) rp_scan_expected(s, what);
  s->text.at += word.length;
  return word;
}

rp_word rp_scan_name(rp_scanner *s, const char *what) {
  if (!rp_eat(s, '%')) return rp_scan_word(s, what);
  rp_word name = name_characters(s);
  if (!name.length) rp_scan_expected(s, what);
  s->text.at += name.length;
  return name;
}

rp_word rp_scan_key(rp_scanner *s) {
  rp_word key = rp_scan_word(s, "the name of an attribute");
  rp_expect(s, '=');
  return key;
}

bool rp_item(rp_scanner *s, const char brackets[2], int index) {
  if (index == 0)
    rp_expect(s, brackets[0]);
  else if (!rp_eat(s, ',') && rp_peek(s) != brackets[1])
    rp_scan_expected(s, rp_arena_format(&s->scratch, "',' or '%c'", brackets[1]));
  return !rp_eat(s, brackets[1]);
}

bool rp_loose_item(rp_scanner *s, const char brackets[2], int index) {
  if (index == 0)
    rp_expect(s, brackets[0]);
  else
    rp_eat(s, ',');
  return !rp_eat(s, brackets[1]);
}

int64_t rp_scan_int(rp_scanner *s) {
  const char *start = rp_here(s), *at = start, *end = s->text.end;
  bool negative = at < end && *at == '-';
  if (at < end && (*at == '-' || *at == '+')) at++;
  if (at == end || !rp_is_digit(*at)) rp_scan_expected(s, "an integer");
  int64_t value = 0;
  for (; at < end && rp_is_digit(*at); at++)
    if (__builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, negative ? '0' - *at : *at - '0', &value))
      rp_scan_fail(s, start, "this integer does not fit 64 bits");
  s->text.at = at;
  return value;
}

int32_t rp_scan_int32(rp_scanner *s) {
  const char *start = rp_here(s);
  int64_t value = rp_scan_int(s);
  if (value < INT32_MIN || value > INT32_MAX)
    rp_scan_fail(s, start, "this integer does not fit 32 bits");
  return (int32_t)value;
}

rp_ints rp_scan_ints(rp_scanner *s, const char brackets[2]) {
  RP_LIST(int64_t) list = {0};
  while (rp_item(s, brackets, list.count)) RP_PUSH(s->arena, list, rp_scan_int(s));
  return (rp_ints){list.at, list.count};
}

bool rp_scan_bool(rp_scanner *s) {
  static const char *const names[] = {"false", "true"};
  return rp_scan_choice(s, names, 2);
}

int rp_scan_choice(rp_scanner *s, const char *const *names, int count) {
  rp_word word = rp_peek_word(s);
  for (int i = 0; i < count; i++) {
    if (!names[i] || !rp_word_matches(word, names[i])) continue;
    s->text.at += word.length;
    return i;
  }
  const char *list = NULL;
  for (int i = 0; i < count; i++) {
    if (!names[i]) continue;
    const char *joint = i == count - 1 ? " or " : ", ";
    list = list ? rp_arena_format(&s->scratch, "%s%s%s", list, joint, names[i]) : names[i];
  }
  rp_scan_expected(s, list);
}

void rp_skip_value(rp_scanner *s) {
  const char *start = rp_here(s);
  for (size_t depth = 0; s->text.at < s->text.end || depth;) {
    if (s->text.at == s->text.end) rp_scan_fail(s, start, "this value's brackets are never closed");
    char c = *s->text.at;
    bool closes = c == ')' || c == ']' || c == '}';
    if (depth == 0 && (closes || c == ',' || (unsigned char)c <= ' ')) break;
    if (c == '"') {
      rp_scan_quoted(s, c);
      continue;
    }
    depth = depth + (c == '(' || c == '[' || c == '{') - closes;
    s->text.at++;
  }
  if (s->text.at == start) rp_scan_expected(s, "a value");
}
