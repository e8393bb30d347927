#include "runtime/select/select.h"

static rp_select_fn *family_of(rp_op op) {
  if (rp_op_is_elementwise(op)) return rp_select_elementwise;
  switch (op) {
  case RP_OP_BITCAST_CONVERT: return rp_select_elementwise;
  case RP_OP_BROADCAST:
  case RP_OP_CONCATENATE:
  case RP_OP_DYNAMIC_SLICE:
  case RP_OP_DYNAMIC_UPDATE_SLICE:
  case RP_OP_IOTA:
  case RP_OP_PAD:
  case RP_OP_REVERSE:
  case RP_OP_SLICE:
  case RP_OP_TRANSPOSE: return rp_select_movement;
  case RP_OP_GATHER:
  case RP_OP_SCATTER: return rp_select_indexing;
  case RP_OP_MAP:
  case RP_OP_REDUCE:
  case RP_OP_REDUCE_WINDOW:
  case RP_OP_SELECT_AND_SCATTER: return rp_select_reduction;
  case RP_OP_SORT:
  case RP_OP_TOPK: return rp_select_sort;
  case RP_OP_CONVOLUTION:
  case RP_OP_DOT: return rp_select_product;
  case RP_OP_CHOLESKY:
  case RP_OP_TRIANGULAR_SOLVE: return rp_select_linalg;
  case RP_OP_FFT: return rp_select_fft;
  case RP_OP_RNG:
  case RP_OP_RNG_BIT_GENERATOR:
  case RP_OP_RNG_GET_AND_UPDATE_STATE: return rp_select_random;
  case RP_OP_CUSTOM_CALL: return rp_select_custom_call;
  default: return NULL;
  }
}

bool rp_op_has_kernel(rp_op op) { return family_of(op) != NULL; }

rp_status rp_select_kernel(const rp_instr *instr, const rp_selector *selector, rp_kernel *out) {
  rp_select_fn *family = family_of(instr->op);
  *out = (rp_kernel){0};
  if (!family)
    return rp_fail(selector->env, RP_UNSUPPORTED, "no kernel runs %s", rp_op_name(instr->op));
  return family(instr, selector, out);
}
