/* Fields of protobuf-c's structs, reached by name. As in proto3, a field at its default is the same
 * as one that is absent. Arenas are guarded. */
#ifndef RP_CODEC_HLO_REFLECT_H
#define RP_CODEC_HLO_REFLECT_H

#include "codec/proto/message.h"
#include "codec/value/shape.h"

#define RP_PATH_LENGTH 3

/* A field of a message. The message is NULL if it is absent, and then the field reads as blank. */
typedef struct {
  ProtobufCMessage *message;
  const ProtobufCFieldDescriptor *field;
} rp_slot;

/* `message` may be NULL. */
rp_slot rp_slot_named(const void *message, const char *name);
/* Follows the names in `path` up to a NULL. With an arena, it makes the messages on the way. */
rp_slot rp_slot_at(void *message, const char *const path[RP_PATH_LENGTH], rp_arena *arena);
/* The field's values, side by side. */
void *rp_slot_values(rp_slot slot, size_t *count);
void rp_slot_clear(rp_slot slot);

/* For integers, bools and enums. The list from rp_slot_ints is a copy. */
int64_t rp_slot_int(rp_slot slot);
void rp_slot_set_int(rp_slot slot, int64_t value);
rp_ints rp_slot_ints(rp_slot slot, rp_arena *arena);
void rp_slot_set_ints(rp_slot slot, rp_ints list, rp_arena *arena);

rp_bytes rp_slot_bytes(rp_slot slot);
/* The bytes are not copied. */
void rp_slot_set_bytes(rp_slot slot, rp_bytes bytes);

/* Whether the field holds nothing but defaults. */
bool rp_slot_is_blank(rp_slot slot);
bool rp_message_is_blank(const void *message);
/* Whether `whole`, the same field of another message, holds all that `part` does. */
bool rp_slot_is_within(rp_slot part, rp_slot whole);

/* Copies a message and those within it. Strings and lists of numbers are shared. */
void *rp_message_copy(const void *message, rp_arena *arena);

static inline rp_bytes rp_from_binary(ProtobufCBinaryData binary) {
  return (rp_bytes){binary.len ? (const void *)binary.data : "", binary.len};
}
static inline ProtobufCBinaryData rp_to_binary(rp_bytes bytes) {
  return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

/* A repeated field of 64-bit integers as a list, and the reverse. Neither copies. */
#define RP_LIST_OF(message, field) ((rp_ints){(message)->field, (int)(message)->n_##field})
#define RP_SET_LIST(message, field, list)                                                          \
  do {                                                                                             \
    rp_ints rp_set_list = (list);                                                                  \
    (message)->field = (int64_t *)rp_set_list.at;                                                  \
    (message)->n_##field = (size_t)rp_set_list.count;                                              \
  } while (0)

/* Adds a value to a repeated field that was empty or has grown only in this way. */
#define RP_APPEND(arena, message, field, ...)                                                      \
  do {                                                                                             \
    (message)->field =                                                                             \
        rp_make_room(arena, (message)->field, (message)->n_##field, sizeof *(message)->field);     \
    (message)->field[(message)->n_##field] = (__VA_ARGS__);                                        \
    (message)->n_##field++;                                                                        \
  } while (0)
void *rp_make_room(rp_arena *arena, void *items, size_t count, size_t size);

/* An empty message of XLA's, by protobuf-c's name for it: RP_MESSAGE(arena, op_metadata). */
#define RP_MESSAGE(arena, type) rp_proto_new(arena, &xla__##type##__descriptor)

#endif
