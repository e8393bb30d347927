/* Attributes in a backend_config: an MLIR dictionary, {uplo = 76 : ui8, left = true}, or JSON. */
#ifndef RP_RUNTIME_CUSTOM_CONFIG_H
#define RP_RUNTIME_CUSTOM_CONFIG_H

#include <reprise/base.h>

/* Finds an integer or a boolean (0 or 1) at the dictionary's top level. */
bool rp_config_integer(rp_bytes config, const char *name, int64_t *out);

#endif
