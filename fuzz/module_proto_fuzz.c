#include "codec/hlo/notes.h"
#include "codec/proto/field.h"
#include "fuzz/module_round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  rp_module *module;
  if (rp_module_decode((rp_bytes){data, size}, &input_options, &module, &round_trip_error) == RP_OK)
    check_round_trips(module);
  return 0;
}

/* A change to bytes seldom adds a field to a nested message, since every length around it must
 * change too. So half of the mutations are made to the unpacked message. */

__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static size_t draw(unsigned *seed, size_t limit) { return (size_t)rand_r(seed) / 7 % limit; }

/* A field, which half of the time is one that holds something. */
static rp_slot draw_field(ProtobufCMessage *message, unsigned *seed) {
  const ProtobufCMessageDescriptor *type = message->descriptor;
  rp_slot slot = {message, NULL};
  for (int tries = draw(seed, 2) ? 1 : 40; tries; tries--) {
    slot.field = &type->fields[draw(seed, type->n_fields)];
    if (!rp_slot_is_blank(slot)) break;
  }
  return slot;
}

/* The place of one of the field's values, which may be new and zero. */
static void *draw_value(rp_slot slot, rp_arena *arena, unsigned *seed) {
  size_t count, size = rp_field_size(slot.field);
  char *base = (char *)slot.message, *values = rp_slot_values(slot, &count);
  if (!rp_field_is_repeated(slot.field)) {
    if (count) return values;
    if (rp_field_in_oneof(slot.field))
      *(uint32_t *)(base + slot.field->quantifier_offset) = slot.field->id;
    return memset(base + slot.field->offset, 0, size);
  }
  if (count && draw(seed, 8)) return values + draw(seed, count) * size;
  char *longer = *(char **)(base + slot.field->offset) = rp_arena_alloc(arena, count + 1, size);
  if (count) memcpy(longer, values, count * size);
  *(size_t *)(base + slot.field->quantifier_offset) = count + 1;
  return longer + count * size;
}

static void change_field(ProtobufCMessage *message, rp_arena *arena, unsigned *seed) {
  static const int64_t numbers[] = {0, 1, 1, 2, 2, 3, 4, 5, 64, -1, INT32_MAX, INT64_MIN};
  static const char *const strings[] = {"", "x", "a", "main", "f32", "{\"}", "{}", "\t'\\", "abs"};
  rp_slot slot = draw_field(message, seed);
  if (draw(seed, 16) == 0) {
    rp_slot_clear(slot);
    return;
  }
  void *value = draw_value(slot, arena, seed);
  if (slot.field->type == PROTOBUF_C_TYPE_MESSAGE) {
    ProtobufCMessage **child = value;
    if (!*child) *child = rp_proto_new(arena, slot.field->descriptor);
    if (draw(seed, 16)) change_field(*child, arena, seed);
  } else if (slot.field->type == PROTOBUF_C_TYPE_BYTES) {
    const char *text = strings[draw(seed, RP_COUNT(strings))];
    *(ProtobufCBinaryData *)value = rp_to_binary((rp_bytes){text, strlen(text)});
  } else {
    memcpy(value, &numbers[draw(seed, RP_COUNT(numbers))], rp_field_size(slot.field));
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  rp_env env;
  require(rp_env_init(&env, NULL, NULL) == RP_OK, "the options");
  rp_arena arena = rp_arena_make(&env);
  rp_buffer bytes = rp_buffer_make(&env);
  ProtobufCMessage *message;
  bool changed =
      draw(&seed, 2) && rp_proto_unpack(&xla__hlo_module_proto__descriptor, (rp_bytes){data, size},
                                        &arena, &message, &env) == RP_OK;
  if (changed) {
    change_field(message, &arena, &seed);
    changed = rp_proto_pack(message, &bytes, &env) == RP_OK && bytes.size && bytes.size <= capacity;
  }
  if (changed) memcpy(data, bytes.data, bytes.size);
  size = changed ? bytes.size : LLVMFuzzerMutate(data, size, capacity);
  rp_buffer_free(&bytes);
  rp_arena_free(&arena);
  return size;
}
