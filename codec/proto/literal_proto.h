/* Literals from and to xla.LiteralProto. */
#ifndef RP_CODEC_PROTO_LITERAL_PROTO_H
#define RP_CODEC_PROTO_LITERAL_PROTO_H

#include "codec/proto/shape_proto.h"
#include "codec/value/literal.h"

/* Decodes straight from the wire into the literal's arrays. Checks all of `bytes` itself. */
RP_MUST_USE rp_status rp_literal_from_wire(rp_bytes bytes, rp_literal **out, const rp_env *env);
/* The size of the message, which is refused if it is past RP_MAX_MESSAGE_BYTES. */
RP_MUST_USE rp_status rp_literal_wire_size(const rp_literal *literal, uint64_t *size,
                                           const rp_env *env);
/* Adds the message to `out`, with no copy of the arrays if that has a sink: as field `number` of an
 * enclosing message, or bare if `number` is 0. Adds nothing if it is past the size limit. */
RP_MUST_USE rp_status rp_literal_to_wire(const rp_literal *literal, uint32_t number, rp_buffer *out,
                                         const rp_env *env);

/* The same from and to protobuf-c's struct, for the constants of a module. Unknown fields are
 * dropped, with a warning on the way in. The message lies wholly in `arena`. */
RP_MUST_USE rp_status rp_literal_from_proto(const Xla__LiteralProto *proto, rp_literal **out,
                                            const rp_env *env);
RP_MUST_USE rp_status rp_literal_to_proto(const rp_literal *literal, rp_arena *arena,
                                          Xla__LiteralProto **out, const rp_env *env);

#endif
