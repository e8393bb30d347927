/* Writes instructions whose shapes are inferred, for the builder and for passes.
 *
 * All of this runs inside rp_workshop_run, which any failure leaves at once. So no function returns
 * NULL, and calls nest freely. Lists and shapes are copied, but for those in a model's `attr`. */
#ifndef RP_CODEC_BUILDER_EMIT_H
#define RP_CODEC_BUILDER_EMIT_H

#include "codec/hlo/ir.h"

/* A module under construction. */
typedef struct {
  rp_module *module;
  const rp_env *env;
  const rp_instr *origin; /* if not NULL, new instructions take their names and notes from it */
  int serial;             /* keeps the names of instructions apart */
  jmp_buf *escape;
  rp_status status;
} rp_workshop;

/* One of its computations. */
typedef struct {
  rp_workshop *shop;
  rp_computation *computation;
} rp_emitter;

RP_MUST_USE rp_status rp_workshop_run(rp_workshop *shop, void (*body)(void *context),
                                      void *context);
/* Leaves rp_workshop_run with `status`, unless that is RP_OK. */
void rp_workshop_check(rp_workshop *shop, rp_status status);

/* A computation joins the module when it is closed, and can be called from then on. */
rp_emitter rp_emit_open(rp_workshop *shop, const char *name);
rp_computation *rp_emit_close(rp_emitter *e, rp_instr *root);

static inline rp_arena *rp_emit_arena(const rp_emitter *e) { return &e->shop->module->arena; }
#define RP_LIST_OF(...)                                                                            \
  ((rp_ints){(const int64_t[]){__VA_ARGS__},                                                       \
             (int)(sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))})
#define RP_EMPTY ((rp_ints){NULL, 0})
/* Fills the operands of a model. */
#define RP_OPERANDS(...)                                                                           \
  .operands = (rp_instr *[]){__VA_ARGS__},                                                         \
  .operand_count = (int)(sizeof((rp_instr *[]){__VA_ARGS__}) / sizeof(rp_instr *))
#define RP_CALLEE(callee) .callees = (rp_computation *[]){callee}, .callee_count = 1

/* Appends an instruction like `model`, whose shape holds only what rp_infer_shape reads. Scalar
 * operands of an elementwise op or a map are first broadcast against the arrays. */
rp_instr *rp_emit(rp_emitter *e, const rp_instr *model);
/* An op that has only operands, such as RP_EMIT(e, ADD, x, y). */
#define RP_EMIT(e, id, ...) rp_emit(e, &(rp_instr){.op = RP_OP_##id, RP_OPERANDS(__VA_ARGS__)})
/* Appends a finished instruction as it is, whose lists and shape outlive the module. */
rp_instr *rp_emit_verbatim(rp_emitter *e, const rp_instr *instr);

/* The next parameter. */
rp_instr *rp_emit_parameter(rp_emitter *e, const rp_shape *shape);
/* Takes over one reference to `literal`. */
rp_instr *rp_emit_literal(rp_emitter *e, rp_literal *literal);
rp_instr *rp_emit_array(rp_emitter *e, rp_type type, rp_ints dims, const void *data);
rp_instr *rp_emit_real(rp_emitter *e, rp_type type, double value);
rp_instr *rp_emit_integer(rp_emitter *e, rp_type type, int64_t value);
/* Of any shape, tuples and tokens too. */
rp_instr *rp_emit_zeros(rp_emitter *e, const rp_shape *shape);
rp_instr *rp_emit_iota(rp_emitter *e, rp_type type, rp_ints dims, int64_t dimension);

rp_instr *rp_emit_convert(rp_emitter *e, rp_instr *x, rp_type type);
rp_instr *rp_emit_compare(rp_emitter *e, rp_direction direction, rp_instr *x, rp_instr *y);
rp_instr *rp_emit_broadcast(rp_emitter *e, rp_instr *x, rp_ints dims, rp_ints dimensions);
rp_instr *rp_emit_reshape(rp_emitter *e, rp_instr *x, rp_ints dims);
/* The elements from `start` up to `limit` along one dimension. */
rp_instr *rp_emit_range(rp_emitter *e, rp_instr *x, int dimension, int64_t start, int64_t limit);
/* One element of a vector, as a scalar. */
rp_instr *rp_emit_item(rp_emitter *e, rp_instr *vector, int64_t index);
/* Puts the dimensions of `indices` in the place of one of x's, picking by the clamped indices. */
rp_instr *rp_emit_take(rp_emitter *e, rp_instr *x, int dimension, rp_instr *indices);
/* Folds with a binary op. */
rp_instr *rp_emit_reduce(rp_emitter *e, rp_op op, rp_instr *x, rp_instr *initial,
                         rp_ints dimensions);

rp_instr *rp_emit_tuple(rp_emitter *e, rp_instr **elements, int count);
rp_instr *rp_emit_element(rp_emitter *e, rp_instr *tuple, int64_t index);
rp_instr *rp_emit_call(rp_emitter *e, rp_computation *callee, rp_instr **operands, int count);

/* `count` consecutive integers from `first`, but for `skipped`, which may be -1. */
rp_ints rp_emit_sequence(rp_emitter *e, int64_t first, int count, int64_t skipped);

#endif
