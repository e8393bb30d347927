/* The guard in front of protobuf-c, which trusts its input's depth and cannot say what is wrong. */
#include <string.h>

#include "codec/proto/list.h"
#include "codec/proto/message.h"

typedef struct {
  bool in_pieces; /* some message that is not repeated comes more than once */
  const rp_env *env;
} guard;

rp_status rp_fail_message_depth(const rp_env *env) {
  return rp_fail(env, RP_LIMIT, "messages are nested past the limit of %d deep", RP_MAX_DEPTH);
}

static rp_status check_message(const ProtobufCMessageDescriptor *type, rp_wire wire, int depth,
                               guard *state) {
  const rp_env *env = state->env;
  if (depth > RP_MAX_MESSAGE_DEPTH)
    return rp_context(env, rp_fail_message_depth(env), "byte %td", wire.at - wire.origin);
  rp_field_set seen = {{0}};
  while (rp_wire_more(&wire)) {
    rp_wire_field field;
    RP_TRY(rp_wire_next(&wire, &field, env));
    const ProtobufCFieldDescriptor *declared =
        protobuf_c_message_descriptor_get_field(type, field.number);
    if (!declared) continue;
    RP_TRY(rp_field_check_type(declared, &wire, &field, env));
    rp_status status = RP_OK;
    if (declared->type == PROTOBUF_C_TYPE_MESSAGE) {
      if (!rp_field_is_repeated(declared) && rp_field_set_add(&seen, type, declared))
        state->in_pieces = true;
      status =
          check_message(declared->descriptor, rp_wire_enter(&wire, field.bytes), depth + 1, state);
    } else if (field.type != rp_field_wire_type(declared)) {
      size_t count;
      status = rp_list_count(declared, field.bytes, &count, env);
      if (status != RP_OK)
        rp_context(env, status, "byte %td", (const uint8_t *)field.whole.data - wire.origin);
    }
    if (status == RP_INVALID) return rp_context(env, status, "%s", declared->name);
    RP_TRY(status);
  }
  return RP_OK;
}

static rp_status check(const ProtobufCMessageDescriptor *type, rp_bytes bytes, guard *state) {
  RP_TRY(rp_wire_check_size(bytes.size, state->env));
  rp_status status = check_message(type, rp_wire_open(bytes), 1, state);
  return status == RP_INVALID ? rp_context(state->env, status, "not a valid %s", type->name)
                              : status;
}

rp_status rp_proto_check(const ProtobufCMessageDescriptor *type, rp_bytes bytes,
                         const rp_env *env) {
  return check(type, bytes, &(guard){.env = env});
}

/* A message that comes in pieces stands for their concatenation. protobuf-c merges the pieces in
 * quadratic time and loses unknown fields as it does, so they are joined before it sees them. */
typedef RP_LIST(rp_bytes) pieces;

typedef struct {
  const ProtobufCFieldDescriptor *field;
  pieces pieces;
} pending;

typedef RP_LIST(pending) pending_list;

typedef struct {
  const ProtobufCMessageDescriptor *type;
  rp_bytes bytes;
  rp_arena arena;
  rp_buffer out;
  const rp_env *env;
} joiner;

static rp_status join(joiner *state, const ProtobufCMessageDescriptor *type, pieces whole);

static rp_status join_field(joiner *state, const ProtobufCFieldDescriptor *field, pieces whole) {
  size_t begun = rp_wire_begin(&state->out, field->id);
  RP_TRY(join(state, field->descriptor, whole));
  rp_wire_end(&state->out, begun);
  return RP_OK;
}

/* Writes a field now, or leaves it in `later` if more of it may follow. */
static rp_status take_field(joiner *state, const ProtobufCFieldDescriptor *declared,
                            rp_wire_field *field, pending_list *later) {
  int found = later->count;
  for (int i = 0; declared && i < later->count; i++) {
    if (later->at[i].field == declared) found = i;
    if (rp_fields_exclude(later->at[i].field, declared)) later->at[i].pieces.count = 0;
  }
  if (!declared || declared->type != PROTOBUF_C_TYPE_MESSAGE) {
    rp_buffer_add(&state->out, field->whole.data, field->whole.size);
    return RP_OK;
  }
  if (rp_field_is_repeated(declared))
    return join_field(state, declared, (pieces){&field->bytes, 1, 1});
  if (found == later->count) RP_PUSH(&state->arena, *later, (pending){.field = declared});
  RP_PUSH(&state->arena, later->at[found].pieces, field->bytes);
  return RP_OK;
}

static rp_status join(joiner *state, const ProtobufCMessageDescriptor *type, pieces whole) {
  pending_list later = {0};
  for (int i = 0; i < whole.count; i++)
    for (rp_wire wire = rp_wire_open(whole.at[i]); rp_wire_more(&wire);) {
      rp_wire_field field;
      RP_TRY(rp_wire_next(&wire, &field, state->env));
      RP_TRY(take_field(state, protobuf_c_message_descriptor_get_field(type, field.number), &field,
                        &later));
    }
  for (int i = 0; i < later.count; i++)
    if (later.at[i].pieces.count) RP_TRY(join_field(state, later.at[i].field, later.at[i].pieces));
  return RP_OK;
}

static rp_status join_all(void *context) {
  joiner *state = context;
  RP_TRY(join(state, state->type, (pieces){&state->bytes, 1, 1}));
  RP_TRY(rp_buffer_finish(&state->out, state->env));
  return rp_wire_check_size(state->out.size, state->env);
}

static void *arena_allocate(void *arena, size_t size) { return rp_arena_alloc(arena, size, 1); }

static void arena_keep(void *arena, void *block) {
  (void)arena;
  (void)block;
}

/* After the guard, protobuf-c can fail only for want of memory. */
static rp_status unpack_checked(const ProtobufCMessageDescriptor *type, rp_bytes bytes,
                                rp_arena *arena, ProtobufCMessage **out, const rp_env *env) {
  jmp_buf *escape = arena->escape;
  arena->escape = NULL;
  *out = protobuf_c_message_unpack(type, &(ProtobufCAllocator){arena_allocate, arena_keep, arena},
                                   bytes.size, rp_wire_open(bytes).at);
  arena->escape = escape;
  return *out ? RP_OK : rp_fail(env, RP_NO_MEMORY, "out of memory, or past the memory limit");
}

rp_status rp_proto_unpack(const ProtobufCMessageDescriptor *type, rp_bytes bytes, rp_arena *arena,
                          void *out, const rp_env *env) {
  ProtobufCMessage *message = NULL;
  guard state = {.env = env};
  rp_status status = check(type, bytes, &state);
  if (status == RP_OK && state.in_pieces) {
    joiner joined = {type, bytes, rp_arena_make(env), rp_buffer_make(env), env};
    status = rp_arena_guard(&joined.arena, join_all, &joined, env);
    if (status == RP_OK)
      status =
          unpack_checked(type, (rp_bytes){joined.out.data, joined.out.size}, arena, &message, env);
    rp_arena_free(&joined.arena);
    rp_buffer_free(&joined.out);
  } else if (status == RP_OK) {
    status = unpack_checked(type, bytes, arena, &message, env);
  }
  memcpy(out, &message, sizeof message);
  return status;
}
