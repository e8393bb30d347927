// C++ protobuf's side of formats.py, which compiles it. Parsing stops at the message: making an XLA
// literal of it would take one more copy.
#include "xla_data.pb.h"

extern "C" int parse_literal(const void *data, int size) {
  xla::LiteralProto literal;
  return literal.ParseFromArray(data, size) ? 0 : 1;
}
