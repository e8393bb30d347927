/* What one instruction adds to the reasons why two correct runs may disagree. */
#ifndef RP_CODEC_COMPARE_ROUNDING_H
#define RP_CODEC_COMPARE_ROUNDING_H

#include <reprise/compare.h>

#include "codec/hlo/ir.h"

/* A set: bit t for rounding in the float type t, and the top bit for a stateful rng. */
typedef uint64_t rp_causes;

/* Those of the instruction itself, and not of its operands or callees. */
rp_causes rp_causes_of(const rp_instr *instr);
rp_dependence rp_causes_summary(rp_causes causes);

#endif
