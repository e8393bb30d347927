/* The names that a module is written with. XLA wants them to be words, and unique in the module;
 * those that are so already stay as they are. */
#ifndef RP_CODEC_HLO_NAMES_H
#define RP_CODEC_HLO_NAMES_H

#include "codec/hlo/ir.h"

typedef struct {
  const char *module;
  const char **computations; /* by index */
  const char ***instrs;      /* by the computation's index, then the instruction's */
} rp_names;

/* With `anonymous`, names say only what kind of thing they name. Otherwise a warning tells if
 * characters had to be replaced. The arena is guarded. */
rp_names rp_choose_names(const rp_module *module, bool anonymous, rp_arena *arena,
                         const rp_env *env);

#endif
