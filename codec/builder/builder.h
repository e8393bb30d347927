/* The inside of the public builder: how one call of it is put together.
 *
 * A public function starts a draft, fills it from its arguments, and commits it. A bad argument
 * makes the builder fail, after which these functions do nothing and give empty values. */
#ifndef RP_CODEC_BUILDER_BUILDER_H
#define RP_CODEC_BUILDER_BUILDER_H

#include <reprise/builder.h>

#include "codec/builder/emit.h"

typedef struct rp_draft {
  rp_builder *builder;
  rp_instr model;
  int operand_capacity, callee_capacity;
  /* Where one instruction like the model is not all: emits the rest, and gives the result. */
  rp_instr *(*emit)(rp_emitter *e, const struct rp_draft *draft);
  const void *data; /* for `emit` */
} rp_draft;

rp_draft rp_draft_start(rp_builder *b, const char *function, rp_op op);
#define RP_DRAFT(b, id) rp_draft_start(b, __func__, RP_OP_##id)
rp_node *rp_draft_commit(rp_draft *draft);

bool rp_draft_ok(const rp_draft *draft);
/* Fails unless `condition` holds. Returns whether all is still well. */
RP_PRINTF(3, 4) bool rp_draft_require(rp_draft *draft, bool condition, const char *format, ...);

/* Each appends to the model's operands or callees. */
void rp_draft_operand(rp_draft *draft, rp_node *node);
void rp_draft_operands(rp_draft *draft, rp_node_list nodes);
void rp_draft_callee(rp_draft *draft, rp_builder *callee);
void rp_draft_shape(rp_draft *draft, const rp_shape *shape);
void rp_draft_array_shape(rp_draft *draft, rp_type type, rp_int_list dims);

/* These give memory that the module owns. */
void *rp_draft_alloc(rp_draft *draft, size_t count, size_t size);
rp_ints rp_draft_ints(rp_draft *draft, rp_int_list list);
rp_ints rp_draft_int(rp_draft *draft, int64_t value);
const char *rp_draft_string(rp_draft *draft, const char *text);

/* Entry `index` of a list that has `count` entries, or is empty and stands for `otherwise`. */
int64_t rp_draft_entry(rp_draft *draft, const char *what, rp_int_list list, int count, int index,
                       int64_t otherwise);
/* The position of `name` among `choices`, which are separated by a comma and a space. */
int rp_draft_choice(rp_draft *draft, const char *name, const char *choices);
void rp_draft_opcode(rp_draft *draft, const char *opcode);
/* A window of `count` dimensions. `spec` may be NULL. */
rp_window_dim *rp_draft_window(rp_draft *draft, const rp_window_spec *spec, int count);
/* The rank of operand 0; 0 after a failure, or if it is no array. */
int rp_draft_rank(const rp_draft *draft);

#endif
