/* The inside of an executable. */
#ifndef RP_RUNTIME_CLIENT_EXECUTABLE_H
#define RP_RUNTIME_CLIENT_EXECUTABLE_H

#include "runtime/client/device_buffer.h"

/* A result leaf that is computed in the memory of a leaf of an argument. */
typedef struct {
  size_t result_leaf;
  size_t argument, leaf; /* the leaf is counted within that argument */
} rp_replacement;

struct rp_executable {
  atomic_long references;
  rp_device *device;
  rp_module *module;
  void *program;
  rp_arena arena;

  const rp_shape *parameters; /* like the result's, in the layouts that were compiled for */
  size_t parameter_count, argument_leaf_count;
  rp_shared_shape *result;
  const size_t *result_sizes; /* of each leaf */
  const int *replaces;        /* as rp_program_options has it; never NULL */
  RP_LIST(rp_replacement) replacements;

  uint64_t value_bytes; /* of the arguments and the result */
  bool uses_feeds, profile_steps;
};

/* rp_client_compile, with aliases that come before the module's own. */
RP_MUST_USE rp_status rp_executable_compile(rp_client *client, const rp_module *module,
                                            const rp_compile_options *options,
                                            const rp_alias *aliases, size_t alias_count,
                                            rp_executable **out, const rp_env *env);

#endif
