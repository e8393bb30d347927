/* XLA lets the operands and result of an op be floats of different precisions. Kernels do not. */
#ifndef RP_RUNTIME_PASSES_PRECISION_H
#define RP_RUNTIME_PASSES_PRECISION_H

#include "runtime/passes/graph.h"

/* Converts `operands` to the types that `model`, whose callees are flat, computes in. It may change
 * the types of the model's results too, which the caller converts back. */
void rp_match_precision(rp_graph *g, rp_instr *model, rp_instr **operands);

#endif
