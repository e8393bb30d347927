#include "runtime/passes/expand.h"

bool rp_expand_removes(const rp_instr *instr) {
  switch (instr->op) {
  case RP_OP_ALL_GATHER:
  case RP_OP_ALL_GATHER_DONE:
  case RP_OP_ALL_GATHER_START:
  case RP_OP_ALL_REDUCE:
  case RP_OP_ALL_REDUCE_DONE:
  case RP_OP_ALL_REDUCE_START:
  case RP_OP_ALL_TO_ALL:
  case RP_OP_ASYNC_DONE:
  case RP_OP_ASYNC_START:
  case RP_OP_ASYNC_UPDATE:
  case RP_OP_BATCH_NORM_GRAD:
  case RP_OP_BATCH_NORM_INFERENCE:
  case RP_OP_BATCH_NORM_TRAINING:
  case RP_OP_COLLECTIVE_BROADCAST:
  case RP_OP_COLLECTIVE_PERMUTE:
  case RP_OP_COLLECTIVE_PERMUTE_DONE:
  case RP_OP_COLLECTIVE_PERMUTE_START:
  case RP_OP_COPY_DONE:
  case RP_OP_COPY_START:
  case RP_OP_DYNAMIC_RESHAPE:
  case RP_OP_GET_DIMENSION_SIZE:
  case RP_OP_PARTITION_ID:
  case RP_OP_RAGGED_ALL_TO_ALL:
  case RP_OP_RAGGED_DOT:
  case RP_OP_RECV:
  case RP_OP_RECV_DONE:
  case RP_OP_REDUCE_SCATTER:
  case RP_OP_REPLICA_ID:
  case RP_OP_SCALED_DOT:
  case RP_OP_SCAN:
  case RP_OP_SEND:
  case RP_OP_SEND_DONE:
  case RP_OP_SET_DIMENSION_SIZE: return true;
  default: return false;
  }
}

const char *rp_expand_refusal(const rp_instr *instr) {
  if (rp_shape_is_dynamic(&instr->shape)) return "has a dynamic shape";
  return rp_expand_removes(instr) ? "has no expansion" : NULL;
}

rp_status rp_expand(const rp_module *module, rp_module **out, const rp_env *env) {
  *out = NULL;
  if (module->replica_count > 1 || module->partition_count > 1)
    return rp_fail(env, RP_UNSUPPORTED, "the module is for several replicas or partitions");
  for (int c = 0; c < module->computations.count; c++) {
    const rp_computation *computation = module->computations.at[c];
    for (int i = 0; i < computation->instrs.count; i++) {
      const rp_instr *instr = computation->instrs.at[i];
      const char *refusal = rp_expand_refusal(instr);
      if (refusal)
        return rp_fail(env, RP_UNSUPPORTED, "computation \"%s\": instruction \"%s\" (%s) %s",
                       computation->name, instr->name, rp_op_name(instr->op), refusal);
    }
  }
  *out = rp_module_retain(module);
  return RP_OK;
}
