#include "heap.h"

void *cli_need(void *allocated) {
  if (allocated) return allocated;
  fputs("reprise: out of memory\n", stderr);
  exit(CLI_EXIT_ENVIRONMENT);
}

void *cli_allocate(size_t count, size_t size) { return cli_need(calloc(count ? count : 1, size)); }

void *cli_grow(void *items, size_t count, size_t size) {
  /* The capacity is the next power of two, so it need not be stored. */
  if (count & (count - 1)) return items;
  return cli_need(reallocarray(items, count ? 2 * count : 1, size));
}

char *cli_vformat(const char *format, va_list arguments) {
  char *text;
  return cli_need(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *cli_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = cli_vformat(format, arguments);
  va_end(arguments);
  return text;
}
