#include "runtime/kernels/elementwise.h"
#include "runtime/select/params.h"
#include "runtime/select/scalar.h"

static rp_status select_bitcast(const rp_instr *instr, const rp_selector *selector,
                                rp_kernel *out) {
  const rp_shape *from = &instr->operands[0]->shape, *to = &instr->shape;
  const bool packs = rp_type_bits(from->type) < rp_type_bits(to->type);
  const rp_shape *whole = packs ? to : from;
  const int bits = rp_type_bits(packs ? from->type : to->type);
  if (bits < 8) {
    rp_bit_packing_params p = {rp_shape_elements(whole), (int64_t)rp_type_size(whole->type),
                               rp_type_bits(whole->type) / bits, bits};
    return packs ? RP_USE_KERNEL(selector, out, p, rp_pack_bits_kernel)
                 : RP_USE_KERNEL(selector, out, p, rp_unpack_bits_kernel);
  }
  rp_elementwise_params p = {(int64_t)rp_shape_bytes(to),
                             4 * RP_GRAIN,
                             RP_ELEMENTWISE_COPY,
                             .extra = {1},
                             .operands = 1,
                             .sizes = {1, 1}};
  out->may_overwrite = true;
  return RP_USE_KERNEL(selector, out, p, rp_elementwise_kernel);
}

static void set_function(const rp_instr *instr, rp_elementwise_params *p) {
  rp_scalar_call call;
  const bool is_same_type = instr->operands[0]->shape.type == instr->shape.type;
  if ((instr->op == RP_OP_CONVERT && is_same_type) || !rp_scalar_call_of(instr, &call)) {
    p->function = instr->op == RP_OP_SELECT ? RP_ELEMENTWISE_SELECT : RP_ELEMENTWISE_COPY;
    p->extra[0] = p->sizes[0];
    return;
  }
  p->function = (int32_t)call.function;
  p->domain = (int32_t)call.domain;
  p->swapped = call.swapped;
  p->extra[0] = call.extra[0];
  p->extra[1] = call.extra[1];
  for (int k = 0; k < p->operands && call.domain != rp_element_pred; k++)
    p->widened |= (p->elements[k] != rp_element_domain(p->elements[k])) << k;
  p->widened |= (p->elements[p->operands] != call.result) << p->operands;
}

rp_status rp_select_elementwise(const rp_instr *instr, const rp_selector *selector,
                                rp_kernel *out) {
  static const int64_t grains[] = {
      [RP_COST_CHEAP] = RP_GRAIN, [RP_COST_DEAR] = RP_GRAIN / 2, [RP_COST_SERIAL] = RP_GRAIN / 16};
  if (!rp_scalar_is_defined(instr)) {
    if (instr->op == RP_OP_BITCAST_CONVERT) return select_bitcast(instr, selector, out);
    return rp_fail(selector->env, RP_UNSUPPORTED, "no kernel runs %s from %s to %s",
                   rp_op_name(instr->op), rp_type_name(instr->operands[0]->shape.type),
                   rp_type_name(instr->shape.type));
  }
  rp_elementwise_params p = {rp_shape_elements(&instr->shape), grains[rp_scalar_cost(instr)],
                             .operands = instr->operand_count};
  for (int k = 0; k <= p.operands; k++) {
    const rp_shape *shape = k < p.operands ? &instr->operands[k]->shape : &instr->shape;
    p.elements[k] = (uint8_t)rp_element_of(shape->type);
    p.sizes[k] = (uint8_t)rp_type_size(shape->type);
    p.scalars |= (rp_shape_elements(shape) != p.count) << k;
  }
  set_function(instr, &p);
  out->may_overwrite = true;
  return RP_USE_KERNEL(selector, out, p, rp_elementwise_kernel);
}
