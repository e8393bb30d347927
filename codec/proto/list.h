/* Arrays of numbers as repeated fields, read and written in place, at close to memory's speed. */
#ifndef RP_CODEC_PROTO_LIST_H
#define RP_CODEC_PROTO_LIST_H

#include "codec/proto/field.h"

/* In memory, a bool takes one byte, any other number its own size, and a field of bytes is a list
 * of them. */
size_t rp_list_item_size(const ProtobufCFieldDescriptor *field);

/* Counts the items of a packed run, or says why it is malformed. */
RP_MUST_USE rp_status rp_list_count(const ProtobufCFieldDescriptor *field, rp_bytes run,
                                    size_t *count, const rp_env *env);
/* Stores the first `capacity` items of a run at `to`, and counts them all. A value that is not
 * packed is a run of one. */
RP_MUST_USE rp_status rp_list_read(const ProtobufCFieldDescriptor *field, rp_bytes run, void *to,
                                   size_t capacity, size_t *count, const rp_env *env);

/* The size of the run that holds these items. */
uint64_t rp_list_size(const ProtobufCFieldDescriptor *field, const void *items, size_t count);
/* Adds the run, without tag or length. */
void rp_list_write(rp_buffer *out, const ProtobufCFieldDescriptor *field, const void *items,
                   size_t count);

#endif
