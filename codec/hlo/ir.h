/* The inside of a module. Readers, the builder, passes and back ends share it; it is not installed.
 *
 * All of a module lives in its arena, but for the literals that it retains. Whoever makes a module
 * verifies it (verify.h) before handing it out, and nothing changes it after that. */
#ifndef RP_CODEC_HLO_IR_H
#define RP_CODEC_HLO_IR_H

#include <reprise/module.h>
#include <stdatomic.h>

#include "codec/hlo/attributes.h"
#include "codec/hlo/opcode.h"

typedef struct rp_instr rp_instr;
typedef struct rp_computation rp_computation;

/* What is carried from reader to writer and never interpreted, such as sharding and metadata. */
typedef struct rp_instr_notes rp_instr_notes;
typedef struct rp_module_notes rp_module_notes;

struct rp_instr {
  rp_op op;
  int index; /* its position in its computation */
  const char *name;
  rp_shape shape;
  rp_instr **operands;
  /* while: body, condition. conditional: the branches (on a pred: true, false).
   * select-and-scatter: select, scatter. */
  rp_computation **callees;
  int operand_count, callee_count;
  rp_ints dimensions; /* XLA's `dimensions`, which also holds an iota's one dimension */
  rp_attributes attr;
  rp_bytes backend_config;
  const rp_instr_notes *notes; /* may be NULL */
};

struct rp_computation {
  const char *name;
  int index;                      /* its position in its module */
  RP_LIST(rp_instr *) instrs;     /* each after its operands and control predecessors */
  RP_LIST(rp_instr *) parameters; /* by number; the verifier fills this in */
  rp_instr *root;
  const char *execution_thread; /* NULL: the main one */
};

/* A part of the result that may, or must, reuse the memory of a part of a parameter. */
typedef struct {
  rp_ints result_index, parameter_index; /* paths into tuples */
  int64_t parameter;
  bool must;
} rp_alias;

struct rp_module {
  atomic_long references;
  rp_arena arena;
  const char *name;
  RP_LIST(rp_computation *) computations; /* each after its callees */
  rp_computation *entry;
  /* The entry's signature with the layouts that callers use. Where these are NULL, the verifier
   * takes the shapes of the entry's parameters and root. */
  const rp_shape *parameter_shapes, *result_shape;
  int parameter_count;
  RP_LIST(rp_alias) aliases;
  int64_t replica_count, partition_count; /* 0 is read as 1 */
  bool scheduled;                         /* so XLA has optimized it */
  RP_LIST(rp_literal *) literals;         /* released with the module */
  const rp_module_notes *notes;           /* may be NULL */
};

/* The window, labels and group counts that a custom call carries, unverified; NULL if it has none.
 * *same is set to whether its padding type is PADDING_SAME. */
const rp_convolution *rp_custom_call_window(const rp_instr *instr, bool *same);

/* An empty module with one reference. */
RP_MUST_USE rp_status rp_module_new(rp_module **out, const rp_env *env);
/* Takes over one reference to `literal`, also when it fails. Needs no guard, and never escapes. */
RP_MUST_USE rp_status rp_module_keep(rp_module *module, rp_literal *literal, const rp_env *env);

/* These two are for code that guards the arena. Strings and shapes are not copied. */
rp_computation *rp_module_add_computation(rp_module *module, const char *name);
/* Appends a copy of `model`, with its own lists of operands and callees. */
rp_instr *rp_computation_add(rp_arena *arena, rp_computation *computation, const rp_instr *model);

/* Where an instruction came from. The strings belong to the module; what is unknown is "" or 0. */
typedef struct {
  const char *op_name; /* the framework's, such as "jit(step)/dot_general" */
  const char *file;
  int line;
} rp_source_place;
rp_source_place rp_instr_source(const rp_module *module, const rp_instr *instr);

#endif
