#include "codec/hlo/opcode.h"

#include <string.h>

#define ELEMENTWISE(id, name, operands) [RP_OP_##id] = {name, sizeof name - 1, operands, true},
#define OTHER(id, name, operands) [RP_OP_##id] = {name, sizeof name - 1, operands, false},
static const struct {
  const char *name;
  unsigned char length;
  short operands;
  bool elementwise;
} ops[RP_OP_END] = {OTHER(UNKNOWN, "unknown", -1) RP_ELEMENTWISE_OPS(ELEMENTWISE)
                        RP_OTHER_OPS(OTHER)};

const char *rp_op_name(rp_op op) { return ops[op].name; }
int rp_op_operand_count(rp_op op) { return ops[op].operands; }
bool rp_op_is_elementwise(rp_op op) { return ops[op].elementwise; }

rp_op rp_op_from_name(const char *name, size_t length) {
  for (int op = RP_OP_UNKNOWN + 1; op < RP_OP_END; op++)
    if (ops[op].length == length && ops[op].name[0] == name[0] &&
        memcmp(ops[op].name, name, length) == 0)
      return (rp_op)op;
  return RP_OP_UNKNOWN;
}
