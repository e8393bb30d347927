/* Shapes from and to xla.ShapeProto. */
#ifndef RP_CODEC_PROTO_SHAPE_PROTO_H
#define RP_CODEC_PROTO_SHAPE_PROTO_H

#include "codec/proto/message.h"
#include "codec/value/shape.h"
#include "schema/xla_data.pb-c.h"

/* Gives a shape that has passed rp_shape_check, and lies wholly in `arena`. An array has a NULL
 * minor_to_major just if the message has no layout. A NULL `proto` is an error. Parts of a layout
 * that rp_layout_details lacks are dropped with a warning. */
RP_MUST_USE rp_status rp_shape_from_proto(const Xla__ShapeProto *proto, rp_arena *arena,
                                          rp_shape *out, const rp_env *env);
/* The message as XLA writes it, with a layout for every array. It lies in `arena` but for the lists
 * that it shares with `shape`. NULL only if an unguarded arena is out of memory. */
Xla__ShapeProto *rp_shape_to_proto(const rp_shape *shape, rp_arena *arena);

/* The same from and to wire bytes. */
RP_MUST_USE rp_status rp_shape_from_wire(rp_bytes bytes, rp_arena *arena, rp_shape *out,
                                         const rp_env *env);
RP_MUST_USE rp_status rp_shape_to_wire(const rp_shape *shape, rp_buffer *out, const rp_env *env);

#endif
