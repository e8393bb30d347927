/* Messages as protobuf-c's structs. All input reaches protobuf-c through here.
 * Unpacking reports an exhausted arena as a status, whether or not it is guarded. */
#ifndef RP_CODEC_PROTO_MESSAGE_H
#define RP_CODEC_PROTO_MESSAGE_H

#include <protobuf-c/protobuf-c.h>

#include "codec/base/arena.h"
#include "codec/proto/wire.h"

/* A value nested to the limit still fits inside the messages that carry it. */
#define RP_MAX_MESSAGE_DEPTH (RP_MAX_DEPTH + 16)
/* The error for messages nested past it. */
rp_status rp_fail_message_depth(const rp_env *env);

/* Checks that `bytes` is a well-formed message of this type, within the limits on depth and size.
 * An error gives the path of fields, the byte and the cause. */
RP_MUST_USE rp_status rp_proto_check(const ProtobufCMessageDescriptor *type, rp_bytes bytes,
                                     const rp_env *env);
/* Checks and unpacks. `out` is the address of a pointer to the type's struct, which lies wholly in
 * `arena`. A field that is absent reads as zero; a message that is absent is NULL. */
RP_MUST_USE rp_status rp_proto_unpack(const ProtobufCMessageDescriptor *type, rp_bytes bytes,
                                      rp_arena *arena, void *out, const rp_env *env);

/* An empty message in `arena`; NULL only if an unguarded arena is out of memory. */
void *rp_proto_new(rp_arena *arena, const ProtobufCMessageDescriptor *type);

/* Sets the has_ flags throughout a message by proto3's rule, so a writer need only set values: a
 * scalar is there unless it is zero. The flag of a field that has presence is kept if it is set. */
void rp_proto_settle(ProtobufCMessage *message);
/* Settles a message and adds it to `out` as protobuf's deterministic serialization would: fields in
 * the order of their numbers, then unknown fields as they came. Fails only on the size limit. */
RP_MUST_USE rp_status rp_proto_pack(ProtobufCMessage *message, rp_buffer *out, const rp_env *env);
/* The same, to a sink. */
RP_MUST_USE rp_status rp_proto_write(ProtobufCMessage *message, rp_sink sink, const rp_env *env);
/* Adds the deterministic serialization of any wire bytes to `out`, with every field kept. */
RP_MUST_USE rp_status rp_proto_canonicalize(const ProtobufCMessageDescriptor *type, rp_bytes bytes,
                                            rp_buffer *out, const rp_env *env);

/* A message's own unknown fields, to and from their wire bytes. For guarded arenas. The setter
 * points into `fields`, and refuses what is malformed or known. */
rp_bytes rp_proto_unknown_fields(const ProtobufCMessage *message, rp_arena *arena);
RP_MUST_USE rp_status rp_proto_set_unknown_fields(ProtobufCMessage *message, rp_bytes fields,
                                                  rp_arena *arena, const rp_env *env);

#endif
