/* Builds a graph with a node for each value, entering a callee anew at each call, and then lets the
 * causes flow along its edges. A loop is a cycle in the graph, so its body is entered only once. */
#include "codec/compare/rounding.h"

/* Nodes, edges and visits allowed: so many for each instruction of the module, and so many more. */
enum { BUDGET_PER_INSTRUCTION = 64, BUDGET_BASE = 1 << 20 };

typedef struct value value;
typedef struct edge {
  value *user;
  struct edge *next;
} edge;

/* A tuple that is told apart has `elements`, and is no node. Any other value is one node, which
 * stands for each part of it. */
struct value {
  value **elements;
  int count;
  bool queued;
  rp_causes causes;
  edge *users;
  value *next_queued;
};

/* What can happen anywhere in a computation or its callees. */
typedef struct {
  rp_causes causes;
  bool outfeeds;
} overview;

typedef struct {
  rp_arena arena;
  const rp_module *module;
  overview *overviews; /* by computation */
  int64_t budget;
  value *queue;   /* nodes whose causes have yet to reach their users */
  value *nothing; /* depends on nothing, and so needs no edges */
  value *outfeed, *result;
} analysis;

static void add_causes(analysis *a, value *node, rp_causes causes) {
  if (!(causes & ~node->causes)) return;
  node->causes |= causes;
  if (node->queued) return;
  node->queued = true;
  node->next_queued = a->queue;
  a->queue = node;
}

/* A node is queued again only when it gains a cause, and there are few of those. */
static void propagate(analysis *a) {
  while (a->queue) {
    value *node = a->queue;
    a->queue = node->next_queued;
    node->queued = false;
    for (const edge *e = node->users; e; e = e->next) add_causes(a, e->user, node->causes);
  }
}

static value *new_node(analysis *a) {
  a->budget--;
  return RP_NEW(&a->arena, value, 1);
}

static value *new_tuple(analysis *a, int count) {
  value *tuple = new_node(a);
  a->budget -= count;
  tuple->elements = RP_NEW(&a->arena, value *, count + 1);
  tuple->count = count;
  return tuple;
}

/* A node for each array. A token carries no data, and so no causes. */
static value *new_value(analysis *a, const rp_shape *shape) {
  if (shape->type == RP_TYPE_TOKEN) return a->nothing;
  if (shape->type != RP_TYPE_TUPLE) return new_node(a);
  value *tuple = new_tuple(a, shape->count);
  for (int i = 0; i < shape->count; i++) tuple->elements[i] = new_value(a, &shape->elements[i]);
  return tuple;
}

static value *element(value *tuple, int64_t index) {
  return tuple->elements ? tuple->elements[index] : tuple;
}

/* Makes each part of `to` depend on the same part of `from`. */
static void flow(analysis *a, value *from, value *to) {
  a->budget--;
  if (from == a->nothing || to == a->nothing) return;
  if (from->elements || to->elements) {
    int count = from->elements ? from->count : to->count;
    for (int i = 0; i < count; i++) flow(a, element(from, i), element(to, i));
    return;
  }
  edge *added = RP_NEW(&a->arena, edge, 1);
  *added = (edge){to, from->users};
  from->users = added;
}

/* One node that depends on all of both values. */
static value *merge(analysis *a, value *from, value *other) {
  value *node = new_node(a);
  flow(a, from, node);
  flow(a, other, node);
  return node;
}

static value *enter(analysis *a, const rp_computation *computation, value *const *arguments,
                    value *control);

/* `control` decides whether, and how often, the instruction runs. */
static value *visit_while(analysis *a, const rp_instr *instr, value *initial, value *control) {
  value *state = new_value(a, &instr->shape), *rounds = merge(a, control, a->nothing);
  flow(a, initial, state);
  flow(a, enter(a, instr->callees[1], &state, rounds), rounds);
  flow(a, enter(a, instr->callees[0], &state, rounds), state);
  flow(a, rounds, state);
  return state;
}

static value *visit_conditional(analysis *a, const rp_instr *instr, value *const *operands,
                                value *control) {
  value *result = new_value(a, &instr->shape), *choice = merge(a, operands[0], control);
  flow(a, operands[0], result);
  for (int i = 0; i < instr->callee_count; i++)
    flow(a, enter(a, instr->callees[i], &operands[i + 1], choice), result);
  return result;
}

static overview overview_of(const analysis *a, const rp_instr *instr) {
  overview all = {rp_causes_of(instr), instr->op == RP_OP_OUTFEED};
  for (int i = 0; i < instr->callee_count; i++) {
    all.causes |= a->overviews[instr->callees[i]->index].causes;
    all.outfeeds |= a->overviews[instr->callees[i]->index].outfeeds;
  }
  return all;
}

/* All of the result depends on all operands, and on all that happens in the callees. */
static value *visit_whole(analysis *a, const rp_instr *instr, value *const *operands,
                          value *control) {
  overview all = overview_of(a, instr);
  value *node = new_node(a);
  add_causes(a, node, all.causes);
  for (int i = 0; i < instr->operand_count; i++) flow(a, operands[i], node);
  if (all.outfeeds) flow(a, merge(a, node, control), a->outfeed);
  return instr->shape.type == RP_TYPE_TOKEN ? a->nothing : node;
}

static value *visit(analysis *a, const rp_instr *instr, value *operands, value *control) {
  value *const *at = operands->elements;
  rp_op op = instr->op;
  if (op == RP_OP_TUPLE) return operands;
  if (op == RP_OP_GET_TUPLE_ELEMENT) return element(at[0], instr->attr.tuple_index);
  if (op == RP_OP_COPY || op == RP_OP_OPT_BARRIER || op == RP_OP_DOMAIN ||
      op == RP_OP_ADD_DEPENDENCY)
    return at[0];
  if (a->budget > 0) {
    if (op == RP_OP_CALL || op == RP_OP_FUSION) return enter(a, instr->callees[0], at, control);
    if (op == RP_OP_WHILE) return visit_while(a, instr, at[0], control);
    if (op == RP_OP_CONDITIONAL) return visit_conditional(a, instr, at, control);
  }
  return visit_whole(a, instr, at, control);
}

/* With no `arguments`, the parameters depend on nothing. The verifier has bounded the depth. */
static value *enter(analysis *a, const rp_computation *computation, value *const *arguments,
                    value *control) {
  value **values = new_tuple(a, computation->instrs.count)->elements;
  for (int i = 0; i < computation->instrs.count; i++) {
    const rp_instr *instr = computation->instrs.at[i];
    if (instr->op == RP_OP_PARAMETER) {
      values[i] = arguments ? arguments[instr->attr.parameter_number] : a->nothing;
      continue;
    }
    value *operands = new_tuple(a, instr->operand_count);
    for (int k = 0; k < instr->operand_count; k++)
      operands->elements[k] = values[instr->operands[k]->index];
    values[i] = visit(a, instr, operands, control);
  }
  return values[computation->root->index];
}

static rp_status analyze(void *context) {
  analysis *a = context;
  a->overviews = RP_NEW(&a->arena, overview, a->module->computations.count);
  for (int c = 0; c < a->module->computations.count; c++) {
    const rp_computation *computation = a->module->computations.at[c];
    for (int i = 0; i < computation->instrs.count; i++) {
      overview one = overview_of(a, computation->instrs.at[i]);
      a->overviews[c].causes |= one.causes;
      a->overviews[c].outfeeds |= one.outfeeds;
    }
    a->budget += (int64_t)BUDGET_PER_INSTRUCTION * computation->instrs.count;
  }
  a->nothing = new_node(a);
  a->outfeed = new_node(a);
  a->result = enter(a, a->module->entry, NULL, a->nothing);
  propagate(a);
  return RP_OK;
}

/* Returns the place after the last that it filled in. */
static rp_dependence *report(value *result, const rp_shape *shape, rp_dependence *out) {
  if (shape->type != RP_TYPE_TUPLE) {
    *out = rp_causes_summary(shape->type == RP_TYPE_TOKEN ? 0 : result->causes);
    return out + 1;
  }
  for (int i = 0; i < shape->count; i++) out = report(element(result, i), &shape->elements[i], out);
  return out;
}

rp_status rp_module_dependence(const rp_module *module, rp_dependence *results, size_t count,
                               rp_dependence *outfeed, const rp_options *opts, rp_error *err) {
  rp_env env;
  RP_TRY(rp_env_init(&env, opts, err));
  const rp_shape *shape = &module->entry->root->shape;
  size_t leaves = (size_t)rp_shape_leaf_count(shape);
  if (count != leaves)
    return rp_fail(&env, RP_INVALID, "the result has %zu arrays and tokens, not %zu", leaves,
                   count);

  analysis a = {.arena = rp_arena_make(&env), .module = module, .budget = BUDGET_BASE};
  rp_status status = rp_arena_guard(&a.arena, analyze, &a, &env);
  if (status == RP_OK) {
    report(a.result, shape, results);
    if (outfeed) *outfeed = rp_causes_summary(a.outfeed->causes);
  }
  rp_arena_free(&a.arena);
  return status;
}
