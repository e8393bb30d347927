/* The command's own small allocations, which free() takes back. If one fails, the process says so
 * and ends with exit code 4. Values and modules are the library's, and fail with a status. */
#ifndef RP_TOOLS_CLI_HEAP_H
#define RP_TOOLS_CLI_HEAP_H

#include <stdarg.h>
#include <stdlib.h>

#include "message.h"

/* Returns `allocated`, unless it is NULL. */
void *cli_need(void *allocated);
/* Zeroed. A count of 0 is allowed. */
void *cli_allocate(size_t count, size_t size);
/* Makes room for one more item in an array of `count` that has only grown through this function. */
void *cli_grow(void *items, size_t count, size_t size);
#define CLI_PUSH(list, ...)                                                                        \
  do {                                                                                             \
    (list).at = cli_grow((list).at, (list).count, sizeof *(list).at);                              \
    (list).at[(list).count] = (__VA_ARGS__);                                                       \
    (list).count++;                                                                                \
  } while (0)

CLI_PRINTF(1, 2) char *cli_format(const char *format, ...);
CLI_PRINTF(1, 0) char *cli_vformat(const char *format, va_list arguments);

#endif
