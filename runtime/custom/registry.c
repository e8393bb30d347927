#include "runtime/custom/registry.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "codec/base/map.h"

/* An entry whose target has no function was withdrawn, because its plugin failed to load. */
typedef struct entry {
  rp_custom_target target;
  struct entry *previous;
} entry;

typedef struct plugin {
  void *library;
  struct plugin *previous;
} plugin;

struct rp_registry {
  rp_arena arena;
  rp_map by_name;
  entry *last;
  plugin *plugins;
};

rp_status rp_registry_create(const rp_options *opts, rp_registry **out, rp_error *err) {
  rp_env env;
  if (!out) return rp_error_set(err, RP_INVALID, "rp_registry_create: `out` is NULL");
  *out = NULL;
  RP_TRY(rp_env_init(&env, opts, err));
  rp_registry *registry = rp_alloc(&env.allocator, sizeof *registry);
  if (!registry) return rp_fail_memory(&env);
  *registry = (rp_registry){.arena = rp_arena_make(&env)};
  *out = registry;
  return RP_OK;
}

void rp_registry_free(rp_registry *registry) {
  if (!registry) return;
  for (plugin *loaded = registry->plugins; loaded; loaded = loaded->previous)
    dlclose(loaded->library);
  rp_allocator allocator = registry->arena.allocator;
  rp_arena_free(&registry->arena);
  rp_free(&allocator, registry, sizeof *registry);
}

const rp_custom_target *rp_registry_find(const rp_registry *registry, const char *name) {
  const entry *found = registry ? rp_map_get(&registry->by_name, name, strlen(name)) : NULL;
  return found && found->target.function ? &found->target : NULL;
}

rp_status rp_registry_add(rp_registry *registry, const rp_custom_target *target, rp_error *err) {
  rp_custom_target ours;
  RP_TRY(rp_options_copy(&ours, sizeof ours, target, err));
  if (!registry || !ours.name || !ours.name[0] || !ours.function)
    return rp_error_set(err, RP_INVALID, "a custom call needs a registry, a name and a function");
  if (rp_registry_find(registry, ours.name))
    return rp_error_set(err, RP_INVALID, "the custom call \"%s\" is already registered", ours.name);

  size_t length = strlen(ours.name);
  ours.name = rp_arena_string(&registry->arena, ours.name, length);
  entry *added = ours.name ? RP_NEW(&registry->arena, entry, 1) : NULL;
  void **slot = added ? rp_map_slot(&registry->by_name, &registry->arena, ours.name, length) : NULL;
  if (!slot) return rp_error_set(err, RP_NO_MEMORY, "out of memory");
  *added = (entry){ours, registry->last};
  *slot = registry->last = added;
  return RP_OK;
}

static rp_status add_targets(rp_registry *registry, void *library, rp_error *err) {
  const rp_custom_target *(*target_at)(size_t index);
  *(void **)&target_at = dlsym(library, "rp_plugin_target");
  if (!target_at) return rp_error_set(err, RP_INVALID, "it does not define rp_plugin_target");
  const rp_custom_target *target;
  for (size_t i = 0; (target = target_at(i)); i++) RP_TRY(rp_registry_add(registry, target, err));
  return RP_OK;
}

rp_status rp_registry_load_plugin(rp_registry *registry, const char *path, rp_error *err) {
  if (!registry || !path)
    return rp_error_set(err, RP_INVALID, "a plugin needs a registry and a path");
  /* Without a slash, dlopen would search the system's folders. */
  char file[PATH_MAX];
  if (snprintf(file, sizeof file, "%s%s", strchr(path, '/') ? "" : "./", path) >= (int)sizeof file)
    return rp_error_set(err, RP_INVALID, "the plugin's path is too long");
  plugin *loaded = RP_NEW(&registry->arena, plugin, 1);
  if (!loaded) return rp_error_set(err, RP_NO_MEMORY, "out of memory");
  *loaded = (plugin){dlopen(file, RTLD_NOW | RTLD_LOCAL), registry->plugins};
  if (!loaded->library) return rp_error_set(err, RP_INVALID, "plugin %s", dlerror());

  entry *before = registry->last;
  rp_status status = add_targets(registry, loaded->library, err);
  if (status == RP_OK) {
    registry->plugins = loaded;
    return RP_OK;
  }
  for (; registry->last != before; registry->last = registry->last->previous)
    registry->last->target.function = NULL;
  dlclose(loaded->library);
  return rp_error_prefix(err, status, "plugin %s", path);
}
