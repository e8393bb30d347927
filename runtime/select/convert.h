#ifndef RP_RUNTIME_SELECT_CONVERT_H
#define RP_RUNTIME_SELECT_CONVERT_H

#include "runtime/kernels/convert.h"
#include "runtime/select/select.h"

static inline rp_status rp_select_conversion(rp_type from, rp_type to, const rp_selector *selector,
                                             rp_conversion *out) {
  rp_instr operand = {.op = RP_OP_PARAMETER, .shape.type = from}, *operands = &operand;
  rp_instr convert = {
      .op = RP_OP_CONVERT, .shape.type = to, .operands = &operands, .operand_count = 1};
  rp_kernel kernel = {0};
  RP_TRY(rp_select_elementwise(&convert, selector, &kernel));
  *out = *(const rp_conversion *)kernel.params;
  return RP_OK;
}

/* Selects the way from `type` to `wide`, and the way back. */
static inline rp_status rp_select_round_trip(rp_type type, rp_type wide,
                                             const rp_selector *selector, rp_round_trip *out) {
  RP_TRY(rp_select_conversion(type, wide, selector, &out->widen));
  return rp_select_conversion(wide, type, selector, &out->narrow);
}

#endif
