/* Any message, both as text and as wire bytes. Whatever is accepted must pass the guard and
 * protobuf-c, and have a text that reads back as itself. */
#include "codec/proto/text_format.h"
#include "fuzz/values.h"
#include "schema/argument.pb-c.h"
#include "schema/xla_hlo.pb-c.h"

static void check_wire(const ProtobufCMessageDescriptor *type, rp_bytes wire, const rp_env *env) {
  rp_buffer first = rp_buffer_make(env), second = rp_buffer_make(env), read = rp_buffer_make(env);
  REQUIRE(rp_proto_canonicalize(type, wire, &first, env) == RP_OK);
  REQUIRE(rp_proto_canonicalize(type, held(&first), &second, env) == RP_OK);
  require_same(&first, &second);
  REQUIRE(rp_pbtxt_write(type, wire, &first, env) == RP_OK);
  REQUIRE(rp_pbtxt_read(type, held(&first), &read, env) == RP_OK);
  REQUIRE(rp_pbtxt_write(type, held(&read), &second, env) == RP_OK);
  require_same(&first, &second);
  rp_buffer_free(&read);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const ProtobufCMessageDescriptor *const types[] = {
      &tensorflow__tf2xla__xla_argument_proto__descriptor, &xla__hlo_snapshot__descriptor};
  rp_env env = fuzz_env(NULL);
  rp_bytes input = {data, size};
  for (size_t i = 0; i < RP_COUNT(types); i++) {
    rp_buffer wire = rp_buffer_make(&env);
    if (rp_pbtxt_read(types[i], input, &wire, &env) == RP_OK)
      check_wire(types[i], held(&wire), &env);
    if (rp_proto_check(types[i], input, &env) == RP_OK) check_wire(types[i], input, &env);
    rp_buffer_free(&wire);
  }
  return 0;
}
