#include "runtime/custom/setup.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/custom/config.h"

bool rp_require(rp_setup *setup, bool holds, const char *format, ...) {
  if (setup->status != RP_OK || holds) return setup->status == RP_OK;
  char message[512];
  va_list rest;
  va_start(rest, format);
  vsnprintf(message, sizeof message, format, rest);
  va_end(rest);
  setup->status = rp_fail(setup->selector->env, RP_INVALID, "%s", message);
  return false;
}

int64_t rp_integer_attribute(rp_setup *setup, const char *name) {
  int64_t value = 0;
  bool found = rp_config_integer(setup->instr->backend_config, name, &value);
  return rp_require(setup, found, "backend_config has no integer or boolean \"%s\"", name) ? value
                                                                                           : 0;
}

char rp_letter_attribute(rp_setup *setup, const char *name, const char *letters) {
  int64_t code = rp_integer_attribute(setup, name);
  bool known = code > 0 && code < 128 && strchr(letters, (int)code);
  rp_require(setup, known, "\"%s\" is %" PRId64 ", not the code of a letter in \"%s\"", name, code,
             letters);
  return known ? (char)code : letters[0];
}
