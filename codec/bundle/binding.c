#include "codec/bundle/binding.h"

#include <reprise/argument.h>
#include <string.h>

#include "codec/bundle/bundle.h"
#include "codec/proto/shape_proto.h"
#include "codec/proto/text_format.h"
#include "schema/argument.pb-c.h"

typedef Tensorflow__Tf2xla__XlaArgumentProto argument_proto;
#define ARGUMENT_TYPE (&tensorflow__tf2xla__xla_argument_proto__descriptor)

static rp_status pack(argument_proto *proto, rp_arena *arena, rp_bytes *out, const rp_env *env) {
  rp_proto_settle(&proto->base);
  uint8_t *bytes = RP_NEW(arena, uint8_t, protobuf_c_message_get_packed_size(&proto->base));
  *out = (rp_bytes){bytes, protobuf_c_message_pack(&proto->base, bytes)};
  return rp_wire_check_size(out->size, env);
}

rp_status rp_binding_to_argument(const rp_binding *binding, rp_arena *arena, rp_bytes *out,
                                 const rp_env *env) {
  argument_proto *proto;
  RP_TRY(rp_proto_unpack(ARGUMENT_TYPE, binding->argument, arena, &proto, env));
  if (!binding->argument.size) {
    proto->type = (Tensorflow__DataType)rp_dtype_from_type(binding->shape->type);
    proto->max_array_size = -1;
  }
  proto->kind = (int32_t)binding->kind;
  proto->name = (ProtobufCBinaryData){strlen(binding->name), (uint8_t *)binding->name};
  proto->shape = rp_proto_new(arena, &tensorflow__tf2xla__xla_argument_proto__shape__descriptor);
  proto->shape->shape_case = TENSORFLOW__TF2XLA__XLA_ARGUMENT_PROTO__SHAPE__SHAPE_XLA_SHAPE;
  proto->shape->xla_shape = rp_shape_to_proto(binding->shape, arena);
  return pack(proto, arena, out, env);
}

rp_status rp_binding_settle_argument(rp_binding *binding, rp_arena *arena, const rp_env *env) {
  rp_binding plain = *binding;
  plain.argument = (rp_bytes){0};
  rp_bytes whole = {0}, least = {0};
  if (binding->argument.size) {
    RP_TRY(rp_binding_to_argument(binding, arena, &whole, env));
    RP_TRY(rp_binding_to_argument(&plain, arena, &least, env));
  }
  bool says_more =
      whole.size != least.size || (whole.size && memcmp(whole.data, least.data, whole.size) != 0);
  binding->argument = says_more ? whole : plain.argument;
  if (!says_more) return RP_OK;
  rp_options opts = rp_env_options(env);
  rp_argument *checked;
  RP_TRY(rp_argument_decode(whole, &opts, &checked, env->error));
  rp_argument_free(checked);
  return RP_OK;
}

rp_status rp_binding_from_argument(rp_bytes argument, rp_arena *arena, rp_binding *binding,
                                   const rp_env *env) {
  argument_proto *proto;
  RP_TRY(rp_proto_unpack(ARGUMENT_TYPE, argument, arena, &proto, env));
  if (!proto->shape ||
      proto->shape->shape_case != TENSORFLOW__TF2XLA__XLA_ARGUMENT_PROTO__SHAPE__SHAPE_XLA_SHAPE)
    return rp_fail(env, RP_INVALID, "its argument has no XLA shape");
  rp_shape *shape = RP_NEW(arena, rp_shape, 1);
  RP_TRY(rp_shape_from_proto(proto->shape->xla_shape, arena, shape, env));
  binding->shape = shape;
  binding->kind = (rp_binding_kind)proto->kind;
  binding->argument = argument;
  return rp_name_from_bytes((rp_bytes){proto->name.data, proto->name.len}, arena, &binding->name,
                            env);
}

enum { KIND = 1, SHAPE = 3, NAME = 7 };

static void note_loss(void *exact, const char *message) {
  (void)message;
  *(bool *)exact = false;
}

rp_status rp_argument_fields_to_text(rp_bytes argument, rp_buffer *text, bool *exact,
                                     const rp_env *env) {
  rp_buffer rest = rp_buffer_make(env);
  rp_status status = RP_OK;
  for (rp_wire wire = rp_wire_open(argument); status == RP_OK && rp_wire_more(&wire);) {
    rp_wire_field field;
    status = rp_wire_next(&wire, &field, env);
    if (status == RP_OK && field.number != KIND && field.number != SHAPE && field.number != NAME)
      rp_buffer_add(&rest, field.whole.data, field.whole.size);
  }
  rp_env watching = *env;
  watching.warn = note_loss;
  watching.warn_context = exact;
  *exact = true;
  if (status == RP_OK) status = rp_buffer_finish(&rest, env);
  if (status == RP_OK)
    status = rp_pbtxt_write(ARGUMENT_TYPE, (rp_bytes){rest.data, rest.size}, text, &watching);
  rp_buffer_free(&rest);
  return status == RP_OK ? rp_buffer_finish(text, env) : status;
}

rp_status rp_argument_fields_from_text(rp_bytes text, rp_buffer *argument, const rp_env *env) {
  /* With a kind, which the binding replaces, the message is not empty even if the text is. */
  rp_wire_put_number(argument, KIND, RP_BINDING_PARAMETER);
  return rp_pbtxt_read(ARGUMENT_TYPE, text, argument, env);
}
