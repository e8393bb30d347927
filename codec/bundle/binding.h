/* A binding as TensorFlow's XlaArgumentProto, which is how a bundle stores it. */
#ifndef RP_CODEC_BUNDLE_BINDING_H
#define RP_CODEC_BUNDLE_BINDING_H

#include <reprise/bundle.h>

#include "codec/base/arena.h"
#include "codec/base/buffer.h"

/* The whole message of a binding whose shape is set. It lies in `arena`, which is guarded. */
RP_MUST_USE rp_status rp_binding_to_argument(const rp_binding *binding, rp_arena *arena,
                                             rp_bytes *out, const rp_env *env);
/* Checks binding->argument, and replaces it by the whole message, or by nothing if that would say
 * no more than the binding's other fields. */
RP_MUST_USE rp_status rp_binding_settle_argument(rp_binding *binding, rp_arena *arena,
                                                 const rp_env *env);
/* Sets a binding's name, kind, shape and argument from a whole message. */
RP_MUST_USE rp_status rp_binding_from_argument(rp_bytes argument, rp_arena *arena,
                                               rp_binding *binding, const rp_env *env);

/* The fields that a binding has no place for, as protobuf text, and back. *exact is false if the
 * text cannot say all of them. The buffers have no sinks. */
RP_MUST_USE rp_status rp_argument_fields_to_text(rp_bytes argument, rp_buffer *text, bool *exact,
                                                 const rp_env *env);
RP_MUST_USE rp_status rp_argument_fields_from_text(rp_bytes text, rp_buffer *argument,
                                                   const rp_env *env);

#endif
