/* Custom calls: functions of your own that a module's custom-call instructions name. */
#ifndef REPRISE_CUSTOM_CALL_H
#define REPRISE_CUSTOM_CALL_H

#include <reprise/shape.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One call. All of it is borrowed until the function returns.
 *
 * Tuples are flattened, depth first, and a token is a pred[0]. Each buffer is in host memory, holds
 * its elements in the layout that its shape gives, and is aligned for its element type. Results are
 * uninitialized and overlap nothing. The shapes come from the module: check them before use. */
typedef struct {
  size_t struct_size; /* fields may be added at the end */
  const char *target;
  rp_bytes backend_config;
  size_t operand_count;
  const rp_shape *operand_shapes;
  const void *const *operands;
  size_t result_count;
  const rp_shape *result_shapes;
  void *const *results;
} rp_custom_call;

/* Returns RP_OK, or writes a NUL-terminated reason to err->message and returns another status,
 * which ends the run. `err` is never NULL. It may be called from several threads at once. */
typedef rp_status rp_custom_call_fn(void *context, const rp_custom_call *call, rp_error *err);

typedef struct {
  size_t struct_size;
  const char *name; /* the instruction's custom_call_target */
  rp_custom_call_fn *function;
  void *context; /* passed to the function; it outlives the registry */
} rp_custom_target;

/* A set of targets. Fill it before giving it to a client, which it must outlive; from then on,
 * threads may share it. Its targets come before the built-in ones of the same name. */
typedef struct rp_registry rp_registry;

RP_API RP_MUST_USE rp_status rp_registry_create(const rp_options *opts, rp_registry **out,
                                                rp_error *err);
/* Unloads the plugins too. Accepts NULL. */
RP_API void rp_registry_free(rp_registry *registry);
/* Copies the target and its name. A name that the registry already holds is RP_INVALID. */
RP_API RP_MUST_USE rp_status rp_registry_add(rp_registry *registry, const rp_custom_target *target,
                                             rp_error *err);
/* Loads the shared library at `path`, which runs its code, and adds all its targets or none.
 * A path without a slash is a file in the current directory. */
RP_API RP_MUST_USE rp_status rp_registry_load_plugin(rp_registry *registry, const char *path,
                                                     rp_error *err);

/* What a plugin defines: it returns its targets for index 0, 1, 2 and so on, and then NULL.
 * A plugin needs these headers, but does not link with reprise. */
RP_API const rp_custom_target *rp_plugin_target(size_t index);

#ifdef __cplusplus
}
#endif
#endif
