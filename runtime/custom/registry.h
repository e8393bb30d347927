#ifndef RP_RUNTIME_CUSTOM_REGISTRY_H
#define RP_RUNTIME_CUSTOM_REGISTRY_H

#include <reprise/custom_call.h>

/* The target of that name, which lives as long as the registry, or NULL. `registry` may be NULL. */
const rp_custom_target *rp_registry_find(const rp_registry *registry, const char *name);

#endif
