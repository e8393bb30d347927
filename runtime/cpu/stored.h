/* Compiled code that a bundle carries. An image is a shared object followed by the hash of its
 * source. A plan calls only code whose source it would itself have written. */
#ifndef RP_RUNTIME_CPU_STORED_H
#define RP_RUNTIME_CPU_STORED_H

#include "runtime/cpu/backend.h"

/* Compiles the code, and adds its image to a buffer: nothing, if there is nothing to compile. */
RP_MUST_USE rp_status rp_cpu_write_image(const rp_cpu_code *code, rp_buffer *image,
                                         const rp_env *env);
/* Loads, of the images that the bundle has for this module, the fitting one that uses most of the
 * CPU. If it has some and none will do, it warns once. It fails only for want of memory. */
RP_MUST_USE rp_status rp_cpu_load_stored(rp_cpu_code *code, const struct rp_bundle *bundle,
                                         const rp_module *module, const rp_env *env);

#endif
