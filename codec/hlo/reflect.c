#include "codec/hlo/reflect.h"

#include <string.h>

#include "codec/proto/field.h"

static void *member(rp_slot slot) { return (char *)slot.message + slot.field->offset; }
/* The count of a repeated field, the case of a oneof, or a has_ flag. */
static void *quantifier(rp_slot slot) {
  return (char *)slot.message + slot.field->quantifier_offset;
}
static bool holds_messages(rp_slot slot) { return slot.field->type == PROTOBUF_C_TYPE_MESSAGE; }

static rp_slot slot_numbered(const void *message, unsigned index) {
  ProtobufCMessage *base = (ProtobufCMessage *)message;
  return (rp_slot){base, &base->descriptor->fields[index]};
}

rp_slot rp_slot_named(const void *message, const char *name) {
  ProtobufCMessage *base = (ProtobufCMessage *)message;
  if (!base) return (rp_slot){0};
  return (rp_slot){base, protobuf_c_message_descriptor_get_field_by_name(base->descriptor, name)};
}

rp_slot rp_slot_at(void *message, const char *const path[RP_PATH_LENGTH], rp_arena *arena) {
  rp_slot slot = rp_slot_named(message, path[0]);
  for (int i = 1; i < RP_PATH_LENGTH && path[i] && slot.message; i++) {
    ProtobufCMessage **child = member(slot);
    if (!*child && arena) *child = rp_proto_new(arena, slot.field->descriptor);
    slot = rp_slot_named(*child, path[i]);
  }
  return slot;
}

void *rp_slot_values(rp_slot slot, size_t *count) {
  *count = 0;
  if (!slot.message) return NULL;
  if (rp_field_is_repeated(slot.field)) {
    *count = *(size_t *)quantifier(slot);
    return *(void **)member(slot);
  }
  if (rp_field_in_oneof(slot.field) && *(uint32_t *)quantifier(slot) != slot.field->id) return NULL;
  *count = !holds_messages(slot) || *(void **)member(slot);
  return member(slot);
}

void rp_slot_clear(rp_slot slot) {
  size_t count;
  void *values = rp_slot_values(slot, &count);
  if (count == 0) return;
  if (rp_field_is_repeated(slot.field)) {
    *(size_t *)quantifier(slot) = 0;
    return;
  }
  memset(values, 0, rp_field_size(slot.field));
  if (rp_field_in_oneof(slot.field)) *(uint32_t *)quantifier(slot) = 0;
}

/* All the integer types in XLA's modules are signed. */
static int64_t load(const void *values, size_t size, size_t index) {
  return size == 8 ? ((const int64_t *)values)[index] : ((const int32_t *)values)[index];
}

static void store(void *values, size_t size, size_t index, int64_t value) {
  if (size == 8)
    ((int64_t *)values)[index] = value;
  else
    ((int32_t *)values)[index] = (int32_t)value;
}

int64_t rp_slot_int(rp_slot slot) {
  size_t count;
  const void *value = rp_slot_values(slot, &count);
  return count ? load(value, rp_field_size(slot.field), 0) : 0;
}

void rp_slot_set_int(rp_slot slot, int64_t value) {
  store(member(slot), rp_field_size(slot.field), 0, value);
  if (rp_field_in_oneof(slot.field)) *(uint32_t *)quantifier(slot) = slot.field->id;
}

rp_ints rp_slot_ints(rp_slot slot, rp_arena *arena) {
  size_t count;
  const void *values = rp_slot_values(slot, &count);
  if (count == 0) return (rp_ints){0};
  int64_t *list = RP_NEW(arena, int64_t, count);
  for (size_t i = 0; i < count; i++) list[i] = load(values, rp_field_size(slot.field), i);
  return (rp_ints){list, (int)count};
}

void rp_slot_set_ints(rp_slot slot, rp_ints list, rp_arena *arena) {
  if (!rp_field_is_repeated(slot.field)) {
    if (list.count) rp_slot_set_int(slot, list.at[0]);
    return;
  }
  size_t size = rp_field_size(slot.field);
  void *values = *(void **)member(slot) = rp_arena_alloc(arena, (size_t)list.count, size);
  *(size_t *)quantifier(slot) = (size_t)list.count;
  for (int i = 0; i < list.count; i++) store(values, size, (size_t)i, list.at[i]);
}

rp_bytes rp_slot_bytes(rp_slot slot) {
  size_t count;
  const ProtobufCBinaryData *value = rp_slot_values(slot, &count);
  return count ? rp_from_binary(*value) : (rp_bytes){"", 0};
}

void rp_slot_set_bytes(rp_slot slot, rp_bytes bytes) {
  *(ProtobufCBinaryData *)member(slot) = rp_to_binary(bytes);
}

bool rp_slot_is_blank(rp_slot slot) {
  size_t count;
  const void *values = rp_slot_values(slot, &count);
  if (count == 0 || rp_field_is_repeated(slot.field)) return count == 0;
  if (holds_messages(slot)) return rp_message_is_blank(*(void *const *)values);
  if (slot.field->type == PROTOBUF_C_TYPE_BYTES) return rp_slot_bytes(slot).size == 0;
  static const char zeros[8];
  return memcmp(values, zeros, rp_field_size(slot.field)) == 0;
}

bool rp_message_is_blank(const void *message) {
  const ProtobufCMessage *base = message;
  for (unsigned i = 0; base && i < base->descriptor->n_fields; i++)
    if (!rp_slot_is_blank(slot_numbered(base, i))) return false;
  return !base || base->n_unknown_fields == 0;
}

static bool message_is_within(const ProtobufCMessage *part, const ProtobufCMessage *whole) {
  for (unsigned i = 0; i < part->descriptor->n_fields; i++)
    if (!rp_slot_is_within(slot_numbered(part, i), slot_numbered(whole, i))) return false;
  return part->n_unknown_fields == 0;
}

static bool value_is_within(rp_slot slot, const void *part, const void *whole) {
  if (holds_messages(slot)) return message_is_within(*(void *const *)part, *(void *const *)whole);
  if (slot.field->type != PROTOBUF_C_TYPE_BYTES)
    return memcmp(part, whole, rp_field_size(slot.field)) == 0;
  const ProtobufCBinaryData *a = part, *b = whole;
  return a->len == b->len && (a->len == 0 || memcmp(a->data, b->data, a->len) == 0);
}

bool rp_slot_is_within(rp_slot part, rp_slot whole) {
  if (rp_slot_is_blank(part)) return true;
  size_t count, whole_count, size = rp_field_size(part.field);
  const char *a = rp_slot_values(part, &count), *b = rp_slot_values(whole, &whole_count);
  for (size_t i = 0; i < count && count == whole_count; i++)
    if (!value_is_within(part, a + i * size, b + i * size)) return false;
  return count == whole_count;
}

void *rp_message_copy(const void *message, rp_arena *arena) {
  const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
  void *copy = rp_arena_copy(arena, message, 1, type->sizeof_message);
  for (unsigned i = 0; i < type->n_fields; i++) {
    rp_slot slot = slot_numbered(copy, i);
    if (!holds_messages(slot)) continue;
    size_t count;
    void **children = rp_slot_values(slot, &count);
    if (count && rp_field_is_repeated(slot.field))
      children = *(void **)member(slot) = rp_arena_copy(arena, children, count, sizeof *children);
    for (size_t k = 0; k < count; k++) children[k] = rp_message_copy(children[k], arena);
  }
  return copy;
}

/* The capacity is not stored: it is the count, rounded up to a power of two. */
void *rp_make_room(rp_arena *arena, void *items, size_t count, size_t size) {
  if (count & (count - 1)) return items;
  void *larger = rp_arena_alloc(arena, RP_MAX(2 * count, 1), size);
  return count ? memcpy(larger, items, count * size) : larger;
}
