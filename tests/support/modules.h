/* Modules for the tests of their readers and writers. The caller frees each buffer. */
#ifndef RP_TESTS_SUPPORT_MODULES_H
#define RP_TESTS_SUPPORT_MODULES_H

#include "codec/hlo/ir.h"
#include "tests/support/bundles.h"
#include "tests/support/values.h"

rp_module *module_from_text(const char *text);

/* What writing the module warns of is in `warnings` afterwards. */
rp_buffer module_text(const rp_module *module);
rp_buffer module_proto(const rp_module *module);

/* The module's text holds `words`. */
void assert_prints(const rp_module *module, const char *words);
/* Both forms read back as a module that is written in the same bytes. */
void assert_round_trips(const rp_module *module);

/* The entry's instruction of that name. */
const rp_instr *entry_instr(const rp_module *module, const char *name);

#endif
