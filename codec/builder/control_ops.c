/* The builder's tuples, control flow and effects. */
#include <string.h>

#include "codec/builder/builder.h"

static rp_node *commit_with_operands(rp_draft draft, rp_node_list operands) {
  rp_draft_operands(&draft, operands);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_tuple(rp_builder *b, rp_node_list elements) {
  return commit_with_operands(RP_DRAFT(b, TUPLE), elements);
}

rp_node *rp_build_element(rp_builder *b, rp_node *tuple, int64_t index) {
  rp_draft draft = RP_DRAFT(b, GET_TUPLE_ELEMENT);
  draft.model.attr.tuple_index = index;
  return commit_with_operands(draft, RP_NODES(tuple));
}

rp_node *rp_build_call(rp_builder *b, rp_node_list operands, rp_builder *callee) {
  rp_draft draft = RP_DRAFT(b, CALL);
  rp_draft_callee(&draft, callee);
  return commit_with_operands(draft, operands);
}

rp_node *rp_build_while(rp_builder *b, rp_node *state, rp_builder *condition, rp_builder *body) {
  rp_draft draft = RP_DRAFT(b, WHILE);
  rp_draft_callee(&draft, body);
  rp_draft_callee(&draft, condition);
  return commit_with_operands(draft, RP_NODES(state));
}

rp_node *rp_build_conditional(rp_builder *b, rp_node *selector, rp_node_list operands,
                              rp_builder *const *branches) {
  rp_draft draft = RP_DRAFT(b, CONDITIONAL);
  rp_draft_operand(&draft, selector);
  rp_draft_operands(&draft, operands);
  for (size_t i = 0; i < operands.count && rp_draft_ok(&draft); i++)
    rp_draft_callee(&draft, branches ? branches[i] : NULL);
  return rp_draft_commit(&draft);
}

rp_node *rp_build_scan(rp_builder *b, rp_node_list inputs, rp_node_list carries, int64_t dimension,
                       bool reverse, rp_builder *step) {
  rp_draft draft = RP_DRAFT(b, SCAN);
  rp_draft_operands(&draft, inputs);
  rp_draft_callee(&draft, step);
  draft.model.dimensions = rp_draft_int(&draft, dimension);
  draft.model.attr.scan.carry_count = (int64_t)carries.count;
  draft.model.attr.scan.reverse = reverse;
  return commit_with_operands(draft, carries);
}

rp_node *rp_build_token(rp_builder *b, rp_node_list after) {
  return commit_with_operands(RP_DRAFT(b, AFTER_ALL), after);
}

rp_node *rp_build_infeed(rp_builder *b, rp_node *token, const rp_shape *shape) {
  rp_draft draft = RP_DRAFT(b, INFEED);
  rp_draft_shape(&draft, shape);
  rp_shape results[] = {draft.model.shape, {.type = RP_TYPE_TOKEN}};
  draft.model.shape = (rp_shape){.type = RP_TYPE_TUPLE, .count = 2, .elements = results};
  return commit_with_operands(draft, RP_NODES(token));
}

rp_node *rp_build_outfeed(rp_builder *b, rp_node *data, rp_node *token) {
  return commit_with_operands(RP_DRAFT(b, OUTFEED), RP_NODES(data, token));
}

rp_node *rp_build_custom_call(rp_builder *b, const char *target, rp_node_list operands,
                              const rp_shape *result, const char *config, bool has_side_effect) {
  enum { API_VERSION_ORIGINAL = 1 }; /* what XLA's text leaves unsaid */
  rp_draft draft = RP_DRAFT(b, CUSTOM_CALL);
  rp_draft_shape(&draft, result);
  draft.model.attr.custom_call = (rp_custom_call_attr){.target = rp_draft_string(&draft, target),
                                                       .has_side_effect = has_side_effect,
                                                       .api_version = API_VERSION_ORIGINAL};
  if (config)
    draft.model.backend_config = (rp_bytes){rp_draft_string(&draft, config), strlen(config)};
  return commit_with_operands(draft, operands);
}
