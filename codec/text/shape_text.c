#include "codec/text/spell.h"
#include "codec/text/value_text.h"

#define TYPE_ROW(id, value, name, kind, bits) {#name, sizeof #name - 1, RP_TYPE_##id},
static const struct {
  const char *name;
  int length;
  rp_type type;
} types[] = {RP_ELEMENT_TYPES(TYPE_ROW) TYPE_ROW(TOKEN, 0, token, NONE, 0)};

static rp_type type_of(rp_word word) {
  /* From the end, where the common ones are. */
  for (int i = RP_COUNT(types) - 1; i >= 0; i--)
    if (types[i].length == word.length && rp_word_matches(word, types[i].name))
      return types[i].type;
  return RP_TYPE_INVALID;
}

bool rp_at_array_shape(rp_scanner *s) {
  rp_word word = rp_peek_word(s);
  rp_cursor ahead = {s->text.start, word.at + word.length, s->text.end};
  return word.length && rp_cursor_skip(&ahead) == '[';
}

static _Noreturn void unsupported(rp_scanner *s, const char *where, const char *what) {
  rp_scan_check(s, where, rp_fail(s->env, RP_UNSUPPORTED, "%s is not supported", what));
  __builtin_unreachable();
}

static void scan_dimensions(rp_scanner *s, rp_shape *shape) {
  int64_t dims[RP_MAX_RANK];
  for (; rp_item(s, "[]", shape->count); shape->count++) {
    if (shape->count == RP_MAX_RANK)
      rp_scan_check(s, s->text.at,
                    rp_fail(s->env, RP_LIMIT, "the rank is past the limit of %d", RP_MAX_RANK));
    if (rp_peek(s) == '?') unsupported(s, s->text.at, "a dimension with no bound");
    if (rp_peek(s) == '<' && rp_eat_text(s, "<=")) shape->dynamic |= (uint64_t)1 << shape->count;
    dims[shape->count] = rp_scan_int(s);
  }
  if (shape->count) shape->dims = rp_arena_copy(s->arena, dims, shape->count, sizeof *dims);
}

static int64_t scan_size(rp_scanner *s) {
  if (rp_peek(s) == '-') rp_scan_expected(s, "a size that is not negative");
  return rp_scan_int(s);
}

static void scan_tiles(rp_scanner *s, rp_layout_details *details) {
  RP_LIST(rp_ints) tiles = {0};
  do {
    RP_LIST(int64_t) tile = {0};
    while (rp_item(s, "()", tile.count))
      RP_PUSH(s->arena, tile, rp_eat(s, '*') ? RP_TILE_COMBINED : scan_size(s));
    RP_PUSH(s->arena, tiles, (rp_ints){tile.at, tile.count});
  } while (rp_peek(s) == '(');
  details->tiles = tiles.at;
  details->tile_count = tiles.count;
}

static int64_t scan_detail(rp_scanner *s) {
  rp_expect(s, '(');
  int64_t value = scan_size(s);
  rp_expect(s, ')');
  return value;
}

static const rp_layout_details *scan_details(rp_scanner *s) {
  rp_layout_details *details = RP_NEW(s->arena, rp_layout_details, 1);
  while (rp_peek(s) != '}') {
    const char *start = s->text.at;
    if (rp_eat_word(s, "T")) {
      scan_tiles(s, details);
    } else if (rp_eat_word(s, "L")) {
      int64_t padding = scan_detail(s);
      details->tail_padding = padding > 1 ? padding : 0;
    } else if (rp_eat_word(s, "E")) {
      details->element_size_in_bits = scan_detail(s);
    } else if (rp_eat_word(s, "S")) {
      details->memory_space = scan_detail(s);
    } else if (rp_eat_word(s, "M")) {
      details->metadata_prefix_bytes = scan_detail(s);
    } else if (rp_eat_word(s, "D")) {
      for (int i = 0; rp_item(s, "()", i); i++)
        if (!rp_eat_word(s, "D")) unsupported(s, start, "a sparse layout");
    } else if (rp_eat_word(s, "SC")) {
      unsupported(s, start, "a split layout");
    } else if (rp_eat(s, '#') || rp_eat(s, '*') || rp_eat_word(s, "P")) {
      unsupported(s, start, "a sparse layout");
    } else {
      rp_scan_expected(s, "a part of a layout, such as T(8,128), or '}'");
    }
  }
  bool any = details->tile_count || details->tail_padding || details->element_size_in_bits ||
             details->memory_space || details->metadata_prefix_bytes;
  return any ? details : NULL;
}

static void scan_layout(rp_scanner *s, rp_shape *shape) {
  const char *start = s->text.at++;
  int64_t *order = RP_NEW(s->arena, int64_t, shape->count);
  size_t count = 0;
  for (bool more = rp_is_digit(rp_peek(s)); more; more = rp_eat(s, ',')) {
    int64_t dimension = rp_scan_int(s);
    if (count < (size_t)shape->count) order[count] = dimension;
    count++;
  }
  if (count != (size_t)shape->count)
    rp_scan_fail(s, start, "this layout has %zu dimensions, but the shape has %d", count,
                 shape->count);
  shape->minor_to_major = order;
  if (rp_eat(s, ':')) shape->details = scan_details(s);
  rp_expect(s, '}');
}

/* A brace may also open a computation, which never starts with a number, or a literal's values,
 * which no further brace follows. */
static bool at_layout(rp_scanner *s, int rank, bool before_values) {
  rp_cursor ahead = s->text;
  if (rp_cursor_skip(&ahead) != '{') return false;
  ahead.at++;
  int c = rp_cursor_skip(&ahead);
  if (c == ':' || (c == '}' && rank == 0)) return true;
  if (!rp_is_digit(c) || !before_values) return rp_is_digit(c);
  for (; rp_is_digit(c) || c == ','; c = rp_cursor_skip(&ahead)) ahead.at++;
  if (c != '}') return c == ':';
  ahead.at++;
  c = rp_cursor_skip(&ahead);
  return c == '{' || c == '(' || c == '[';
}

static rp_shape scan_array(rp_scanner *s, bool before_values) {
  rp_word word = rp_scan_word(s, "a shape");
  rp_shape shape = {.type = type_of(word)};
  if (shape.type == RP_TYPE_INVALID) {
    if (rp_word_is(word, "opaque")) unsupported(s, word.at, "the opaque type");
    if (rp_word_is(word, "b") && rp_peek(s) == '(') unsupported(s, word.at, "the buffer type");
    rp_scan_fail(s, word.at, "'%.*s' is not an element type, such as f32, s32 or pred",
                 RP_WORD(word));
  }
  if (shape.type == RP_TYPE_TOKEN && before_values && !rp_eat_text(s, "[]")) return shape;
  if (shape.type != RP_TYPE_TOKEN || !before_values) scan_dimensions(s, &shape);
  if (rp_is_array(&shape) && at_layout(s, shape.count, before_values)) {
    rp_peek(s);
    scan_layout(s, &shape);
  }
  return shape;
}

static rp_shape scan_nested(rp_scanner *s, int depth) {
  if (rp_peek(s) != '(') return scan_array(s, false);
  if (depth == RP_MAX_DEPTH) rp_scan_check(s, s->text.at, rp_fail_tuple_depth(s->env->error));
  RP_LIST(rp_shape) elements = {0};
  while (rp_item(s, "()", elements.count)) RP_PUSH(s->arena, elements, scan_nested(s, depth + 1));
  return (rp_shape){.type = RP_TYPE_TUPLE, .count = elements.count, .elements = elements.at};
}

static rp_shape scan_checked(rp_scanner *s, bool before_values) {
  const char *start = rp_here(s);
  rp_shape shape = rp_peek(s) == '(' ? scan_nested(s, 0) : scan_array(s, before_values);
  rp_scan_check(s, start, rp_shape_check(&shape, s->env->error));
  return shape;
}

rp_shape rp_scan_shape(rp_scanner *s) { return scan_checked(s, false); }
rp_shape rp_scan_literal_shape(rp_scanner *s) { return scan_checked(s, true); }

void rp_check_repeated_shape(rp_scanner *s, const char *where, const rp_shape *repeated,
                             const rp_shape *known, const char *whose) {
  if (!rp_shape_compatible(repeated, known))
    rp_scan_fail(s, where, "this says %s, but %.100s is %s", rp_shape_brief(repeated).text, whose,
                 rp_shape_brief(known).text);
}

static void scan_shape(rp_scanner *s, void *out) { *(rp_shape *)out = rp_scan_shape(s); }

rp_status rp_read_shape(rp_cursor *cursor, rp_arena *arena, rp_shape *out, const rp_env *env) {
  return rp_scan(cursor, arena, scan_shape, out, env);
}

static void write_array(rp_buffer *out, const rp_shape *shape, bool with_layout) {
  char brief[256];
  size_t length = rp_shape_format(shape, with_layout, brief, sizeof brief);
  if (length < sizeof brief) {
    rp_buffer_add(out, brief, length);
    return;
  }
  char *text = rp_alloc(&out->allocator, length + 1);
  if (text)
    rp_buffer_add(out, text, rp_shape_format(shape, with_layout, text, length + 1));
  else if (out->status == RP_OK)
    out->status = RP_NO_MEMORY;
  rp_free(&out->allocator, text, length + 1);
}

void rp_write_shape(rp_buffer *out, const rp_shape *shape, bool all_layouts) {
  if (shape->type != RP_TYPE_TUPLE) {
    write_array(out, shape, all_layouts || shape->details || !rp_shape_is_row_major(shape));
    return;
  }
  rp_buffer_text(out, "(");
  for (int i = 0; i < shape->count; i++) {
    rp_write_separator(out, i, ", ");
    rp_write_shape(out, &shape->elements[i], all_layouts);
  }
  rp_buffer_text(out, ")");
}
