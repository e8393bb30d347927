/* A module is an XLA computation (HLO) that has passed the verifier. It never changes, and is a
 * counted reference that any thread may read, retain or release. */
#ifndef REPRISE_MODULE_H
#define REPRISE_MODULE_H

#include <reprise/literal.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rp_module rp_module;

/* Decodes and verifies an xla.HloModuleProto, or an xla.HloProto that holds one. `bytes` is
 * borrowed for the call only. An opcode that reprise does not know is kept, and refused when
 * compiling. */
RP_API RP_MUST_USE rp_status rp_module_decode(rp_bytes bytes, const rp_options *opts,
                                              rp_module **out, rp_error *err);
/* Writes an xla.HloModuleProto in canonical form: the bytes depend only on what its text says. */
RP_API RP_MUST_USE rp_status rp_module_encode(const rp_module *module, rp_sink sink,
                                              const rp_options *opts, rp_error *err);
/* From and to HLO text. An error gives the line and column. */
RP_API RP_MUST_USE rp_status rp_module_parse(rp_bytes text, const rp_options *opts, rp_module **out,
                                             rp_error *err);
RP_API RP_MUST_USE rp_status rp_module_print(const rp_module *module, rp_sink sink,
                                             const rp_options *opts, rp_error *err);
/* Adds a reference and returns it. Both functions accept NULL. */
RP_API rp_module *rp_module_retain(const rp_module *module);
RP_API void rp_module_release(rp_module *module);

/* What these return lives as long as the module. Shapes have the layouts of the module's entry. */
RP_API const char *rp_module_name(const rp_module *module);
RP_API size_t rp_module_parameter_count(const rp_module *module);
RP_API const rp_shape *rp_module_parameter_shape(const rp_module *module, size_t number);
RP_API const rp_shape *rp_module_result_shape(const rp_module *module);
/* The argument's name in the source program where the module records it, as JAX's do, and else the
 * name of its instruction. Names may repeat. NULL if there is no such parameter. */
RP_API const char *rp_module_parameter_name(const rp_module *module, size_t number);
/* Whether XLA had optimized the module, which shows in its having a schedule. */
RP_API bool rp_module_is_optimized(const rp_module *module);

/* Calls `each` for every opcode in the module with the number of instructions that have it, the
 * most frequent first, and in alphabetical order among equals. */
RP_API RP_MUST_USE rp_status rp_module_count_ops(
    const rp_module *module, void (*each)(void *context, const char *opcode, size_t count),
    void *context, const rp_options *opts, rp_error *err);

/* Makes a module that computes the same, with numbered names and without metadata or stack frames.
 * Constants, custom call targets, backend configs and frontend attributes stay. */
RP_API RP_MUST_USE rp_status rp_module_strip(const rp_module *module, const rp_options *opts,
                                             rp_module **out, rp_error *err);

#ifdef __cplusplus
}
#endif
#endif
