/* Layouts as transposes: between an array and the row-major array that has its bytes. */
#ifndef RP_RUNTIME_PASSES_LAYOUTS_H
#define RP_RUNTIME_PASSES_LAYOUTS_H

#include "runtime/passes/graph.h"

/* The shape of an array or token in flat form, whatever its layout. */
rp_shape rp_logical_shape(const rp_shape *leaf);
/* The same with its dimensions from major to minor. */
rp_shape rp_physical_shape(rp_graph *g, const rp_shape *leaf);

rp_instr *rp_to_physical(rp_graph *g, rp_instr *logical, const rp_shape *leaf);
rp_instr *rp_to_logical(rp_graph *g, rp_instr *physical, const rp_shape *leaf);
/* The array of shape `to` whose bytes are those that x has under the layout of `from`. */
rp_instr *rp_make_bitcast(rp_graph *g, rp_instr *x, const rp_shape *from, const rp_shape *to);

#endif
