/* The inside of a model. */
#ifndef RP_RUNTIME_CLIENT_MODEL_H
#define RP_RUNTIME_CLIENT_MODEL_H

#include <reprise/model.h>

#include "codec/base/map.h"
#include "runtime/client/client.h"

/* A constant or a resource on the device. */
typedef struct {
  const rp_binding *binding; /* the first that names it */
  rp_device_buffer *buffer;  /* a resource's is read and replaced under the model's lock */
} rp_model_value;

typedef struct {
  const rp_function *function;
  rp_model_value **values; /* for each binding; NULL for a parameter, or an unused constant */
  size_t parameter_count;  /* of its bindings */
  bool has_resources;
  _Atomic(rp_executable *) executable; /* NULL until the first call */
} rp_model_function;

struct rp_model {
  rp_device *device;
  rp_bundle *bundle;
  rp_compile_options options;
  rp_arena arena;
  RP_LIST(rp_model_function *) functions;
  RP_LIST(rp_model_value *) constants, resources;
  rp_map function_names, constant_names, resource_names;
  atomic_uint holder; /* 0, or one more than the fork depth of the thread that has the lock */
  rp_bell unlocked;
};

/* The lock is held through whole runs, so a fork does not wait for it: the child finds it free. */
void rp_model_lock(rp_model *model);
void rp_model_unlock(rp_model *model);

/* Finds a function, and compiles it if nobody has. */
RP_MUST_USE rp_status rp_model_prepare(rp_model *model, const char *name, rp_model_function **out,
                                       const rp_env *env);
/* rp_model_call, with checked options and as many arguments as are needed. The caller holds the
 * lock if the function has resources. */
RP_MUST_USE rp_status rp_model_execute(rp_model *model, const rp_model_function *function,
                                       rp_device_buffer *const *arguments,
                                       const rp_execute_options *options, rp_device_buffer **result,
                                       const rp_env *env);
/* Puts a value of any bundle on the device, as a binding wants it. */
RP_MUST_USE rp_status rp_model_upload(const rp_model *model, const rp_binding *binding,
                                      const rp_value *value, rp_device_buffer **out,
                                      const rp_env *env);
/* Waits for a resource's present value. The caller holds the lock. */
RP_MUST_USE rp_status rp_model_read(const rp_model_value *resource, rp_literal **out,
                                    const rp_env *env);

#endif
