/* The system's C compiler: $REPRISE_CC, or else `cc`. */
#ifndef RP_RUNTIME_CPU_COMPILER_H
#define RP_RUNTIME_CPU_COMPILER_H

#include <limits.h>

#include "codec/base/env.h"

typedef struct {
  char path[PATH_MAX];
  uint64_t identity; /* of that file, the flags and the host's CPU */
} rp_compiler;

RP_MUST_USE rp_status rp_compiler_find(rp_compiler *out, const rp_env *env);
/* Makes a shared object for this host. What the compiler prints goes to the file `log`. */
RP_MUST_USE rp_status rp_compiler_run(const rp_compiler *compiler, const char *source,
                                      const char *object, const char *log, const rp_env *env);
/* Writes the flags, each after a space, as snprintf would. */
void rp_compiler_flags(char *text, size_t capacity);

#endif
