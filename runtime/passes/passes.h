/* Passes over flat form. Each rewrites one computation in place, and keeps its signature. */
#ifndef RP_RUNTIME_PASSES_PASSES_H
#define RP_RUNTIME_PASSES_PASSES_H

#include "runtime/passes/graph.h"

typedef void rp_pass(rp_arena *arena, rp_computation *computation);

/* Runs a pass on every computation that the entry reaches, callees first. */
void rp_run_pass(rp_flat *flat, rp_pass *pass);

/* Gives what replaces `instr`, whose operands have become `operands`, or NULL to keep it. What
 * replaces an op with several results may be a tuple instruction. */
typedef rp_instr *rp_rule_fn(rp_graph *g, const rp_instr *instr, rp_instr **operands,
                             void *context);
/* Rebuilds a computation through a rule, and then removes its dead code. */
void rp_rewrite(rp_arena *arena, rp_computation *computation, rp_rule_fn *rule, void *context);

rp_pass rp_remove_dead_code;
/* Gives elementwise ops the scalar in place of its broadcast. Only library kernels take that. */
rp_pass rp_sink_scalars;
/* Moves each update after the other readers of the array it updates, so that it needs no copy. */
rp_pass rp_delay_updates;

/* The array whose memory an instruction only renames, or else the instruction itself. */
const rp_instr *rp_storage_of(const rp_instr *instr);
/* Whether result `index` of an instruction is computed in the memory of operand `index`. */
bool rp_updates_in_place(const rp_instr *instr, int index);

#endif
