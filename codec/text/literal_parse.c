#include <inttypes.h>

#include "codec/text/number.h"
#include "codec/text/value_text.h"
#include "codec/value/element.h"
#include "codec/value/literal.h"

typedef struct {
  rp_scanner *s;
  const rp_literal *literal;
  const rp_shape *shape;
  char *data;
  size_t size; /* of an element */
  rp_type part;
  int64_t strides[RP_MAX_RANK];
} filling;

static void scan_element(const filling *f, char *to) {
  rp_scanner *s = f->s;
  if (f->part == f->shape->type) {
    rp_store_bits(to, f->size, rp_scan_number(s, f->part));
    return;
  }
  bool pair = rp_eat(s, '(');
  rp_store_bits(to, f->size / 2, rp_scan_number(s, f->part));
  if (!pair) return;
  rp_expect(s, ',');
  rp_store_bits(to + f->size / 2, f->size / 2, rp_scan_number(s, f->part));
  rp_expect(s, ')');
}

/* A dynamic dimension has values up to its size or up to its bound. */
static void scan_dimension(const filling *f, int dimension, int64_t offset) {
  rp_scanner *s = f->s;
  if (dimension == f->shape->count) {
    scan_element(f, f->data + (size_t)offset * f->size);
    return;
  }
  const char *brackets = rp_peek(s) == '[' ? "[]" : "{}";
  int64_t bound = f->shape->dims[dimension], count = 0;
  for (; rp_loose_item(s, brackets, count > 0); count++) {
    if (count == bound && rp_peek(s) < 0) rp_expect(s, brackets[1]);
    if (count == bound)
      rp_scan_fail(s, rp_here(s), "too many values: dimension %d of %s has %" PRId64, dimension,
                   rp_shape_brief(f->shape).text, bound);
    scan_dimension(f, dimension + 1, offset + count * f->strides[dimension]);
  }
  int64_t size = rp_literal_dimension(f->literal, dimension);
  if (count != bound && count != size)
    rp_scan_fail(s, s->text.at - 1,
                 "too few values: dimension %d of %s has %" PRId64 ", but here are %" PRId64,
                 dimension, rp_shape_brief(f->shape).text, size, count);
}

/* Reads `{...}`, or `{}` if `dots` is empty. */
static bool eat_braces(rp_scanner *s, const char *dots) {
  const char *start = s->text.at;
  if (rp_eat(s, '{') && rp_eat_text(s, dots) && rp_eat(s, '}')) return true;
  s->text.at = start;
  return false;
}

static _Noreturn void refuse_elided(rp_scanner *s, const char *where, const rp_shape *shape) {
  rp_scan_fail(s, where,
               "the dump left out the values of this %s; dump again with "
               "--xla_dump_large_constants in XLA_FLAGS, or use --xla_dump_hlo_as_proto",
               rp_shape_brief(shape).text);
}

static rp_literal *create(rp_scanner *s, const rp_shape *shape) {
  rp_options opts = rp_env_options(s->env);
  s->literal_bytes += rp_shape_bytes(shape);
  rp_scan_check(s, s->text.at, rp_check_memory(s->literal_bytes, "the text up to here", s->env));
  rp_literal **literal = rp_scan_hold(s);
  rp_scan_check(s, s->text.at, rp_literal_create(shape, &opts, literal, s->env->error));
  return *literal;
}

static void scan_sizes(rp_scanner *s, rp_literal *literal) {
  const char *start = rp_here(s);
  rp_ints sizes = rp_scan_ints(s, "()");
  if (sizes.count != rp_literal_shape(literal)->count)
    rp_scan_fail(s, start, "expected one size for each dimension");
  for (int d = 0; d < sizes.count; d++)
    rp_scan_check(s, start, rp_literal_set_dimension(literal, d, sizes.at[d], s->env->error));
}

static rp_literal *scan_array(rp_scanner *s, const rp_shape *shape) {
  const char *start = rp_here(s);
  int64_t elements = rp_shape_elements(shape);
  bool sized = shape->dynamic && rp_peek(s) == '(';
  if (elements && eat_braces(s, "...")) refuse_elided(s, start, shape);
  /* Memory is given only to values that the text has room for. Small counts get finer messages. */
  if (!sized && elements > RP_MAX(s->text.end - start, 1024))
    rp_scan_fail(s, start, "too few values: %s has %" PRId64, rp_shape_brief(shape).text, elements);

  rp_literal *literal = create(s, shape);
  if (sized) scan_sizes(s, literal);
  if (!elements && (eat_braces(s, "") || eat_braces(s, "..."))) return literal;
  filling f = {.s = s,
               .literal = literal,
               .shape = shape,
               .data = rp_literal_mutable_data(literal),
               .size = rp_type_size(shape->type),
               .part = rp_type_part(shape->type)};
  rp_shape_strides(shape, f.strides);
  scan_dimension(&f, 0, 0);
  return literal;
}

static rp_literal *make_tuple(rp_scanner *s, const char *where, rp_literal **elements, int count) {
  rp_options opts = rp_env_options(s->env);
  rp_literal **tuple = rp_scan_hold(s);
  rp_scan_check(s, where, rp_literal_tuple(elements, (size_t)count, &opts, tuple, s->env->error));
  return *tuple;
}

static void skip_repeated_shape(rp_scanner *s, const rp_shape *known) {
  const char *start = rp_here(s);
  rp_shape repeated = rp_scan_literal_shape(s);
  rp_check_repeated_shape(s, start, &repeated, known, "the shape");
}

static rp_literal *scan_values(rp_scanner *s, const rp_shape *shape) {
  const char *start = rp_here(s);
  if (shape->type != RP_TYPE_TUPLE) {
    /* Older dumps repeat the shape of every array. */
    if (rp_at_array_shape(s) || rp_word_is(rp_peek_word(s), "token"))
      skip_repeated_shape(s, shape);
    else if (shape->type == RP_TYPE_TOKEN)
      rp_scan_expected(s, "'token'");
    return shape->type == RP_TYPE_TOKEN ? create(s, shape) : scan_array(s, shape);
  }
  if (eat_braces(s, "...")) refuse_elided(s, start, shape);
  rp_literal **elements = RP_NEW(&s->scratch, rp_literal *, shape->count);
  int count = 0;
  for (; rp_item(s, "()", count); count++) {
    if (count == shape->count)
      rp_scan_fail(s, rp_here(s), "too many values for %s", rp_shape_brief(shape).text);
    elements[count] = scan_values(s, &shape->elements[count]);
  }
  if (count < shape->count)
    rp_scan_fail(s, s->text.at - 1, "too few values for %s", rp_shape_brief(shape).text);
  return make_tuple(s, start, elements, count);
}

/* Whether a tuple's shape stands before its values, as in `(f32[], s32[]) (1, 2)`. */
static bool at_tuple_shape(const rp_scanner *s) {
  rp_cursor ahead = s->text;
  if (rp_cursor_skip(&ahead) != '(') return false;
  size_t depth = 0;
  for (int c; (c = rp_cursor_skip(&ahead)) >= 0 && c != '/';) {
    ahead.at++;
    depth += c == '(';
    if (c == ')' && --depth == 0) return rp_cursor_skip(&ahead) == '(';
  }
  return false;
}

rp_literal *rp_scan_values(rp_scanner *s, const rp_shape *shape) {
  if (shape->type == RP_TYPE_TUPLE && at_tuple_shape(s)) skip_repeated_shape(s, shape);
  return scan_values(s, shape);
}

static rp_literal *scan_literal(rp_scanner *s, int depth) {
  const char *start = rp_here(s);
  if (rp_peek(s) != '(') {
    rp_shape shape = rp_scan_literal_shape(s);
    return shape.type == RP_TYPE_TOKEN ? create(s, &shape) : scan_array(s, &shape);
  }
  if (depth == RP_MAX_DEPTH) rp_scan_check(s, start, rp_fail_tuple_depth(s->env->error));
  RP_LIST(rp_literal *) elements = {0};
  while (rp_item(s, "()", elements.count))
    RP_PUSH(&s->scratch, elements, scan_literal(s, depth + 1));
  return make_tuple(s, start, elements.at, elements.count);
}

rp_literal *rp_scan_literal(rp_scanner *s) {
  if (!at_tuple_shape(s)) return scan_literal(s, 0);
  rp_shape shape = rp_scan_shape(s);
  return scan_values(s, &shape);
}

static void scan_embedded(rp_scanner *s, void *out) {
  *(rp_literal **)out = rp_literal_retain(rp_scan_literal(s));
}

static void scan_whole(rp_scanner *s, void *out) {
  rp_literal *literal = rp_scan_literal(s);
  if (rp_peek(s) >= 0) rp_scan_expected(s, "the end of the literal");
  *(rp_literal **)out = rp_literal_retain(literal);
}

rp_status rp_read_literal(rp_cursor *cursor, rp_literal **out, const rp_env *env) {
  *out = NULL;
  return rp_scan(cursor, NULL, scan_embedded, out, env);
}

rp_status rp_literal_parse(rp_bytes text, const rp_options *opts, rp_literal **out, rp_error *err) {
  rp_env env;
  rp_cursor cursor = rp_cursor_make(text);
  *out = NULL;
  RP_TRY(rp_env_init(&env, opts, err));
  return rp_scan(&cursor, NULL, scan_whole, out, &env);
}
