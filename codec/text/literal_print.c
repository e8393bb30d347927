#include "codec/text/number.h"
#include "codec/text/spell.h"
#include "codec/text/value_text.h"
#include "codec/value/element.h"

enum {
  SHORT_LITERAL = 16, /* the values that a literal may have and stay on one line */
  EMPTY_BRACES = 1024 /* the `{}` that an empty array may have before it is written `{...}` */
};

typedef enum { NO_SHAPES, SHAPES, SHAPES_WITH_LAYOUTS } style;

typedef struct {
  rp_buffer *out;
  rp_type type, part;
  const char *data;
  size_t size; /* of an element */
  int rank, per_line;
  int64_t counts[RP_MAX_RANK], strides[RP_MAX_RANK];
} listing;

static int deeper(int indent) { return indent < 0 ? indent : indent + 2; }

/* The break before an item of a list, which is a line's if `indent` is not negative. */
static void write_break(rp_buffer *out, int64_t index, int indent) {
  if (index) rp_buffer_add(out, ", ", indent < 0 ? 2 : 1);
  if (indent >= 0) rp_write_newline(out, indent);
}

static void write_element(const listing *list, const char *at) {
  if (list->part == list->type) {
    rp_write_number(list->out, list->type, rp_load_bits(at, list->size));
    return;
  }
  size_t half = list->size / 2;
  rp_buffer_text(list->out, "(");
  rp_write_number(list->out, list->part, rp_load_bits(at, half));
  rp_buffer_text(list->out, ", ");
  rp_write_number(list->out, list->part, rp_load_bits(at + half, half));
  rp_buffer_text(list->out, ")");
}

static void write_dimension(const listing *list, int dimension, int64_t offset, int indent) {
  if (dimension == list->rank) {
    write_element(list, list->data + (size_t)offset * list->size);
    return;
  }
  int64_t count = list->counts[dimension];
  int per_line = dimension == list->rank - 1 ? list->per_line : 1;
  if (count <= per_line && (per_line > 1 || count == 0)) indent = -1;
  rp_buffer_text(list->out, "{");
  for (int64_t i = 0; i < count && list->out->status == RP_OK; i++) {
    write_break(list->out, i, i % per_line ? -1 : deeper(indent));
    write_dimension(list, dimension + 1, offset + i * list->strides[dimension], deeper(indent));
  }
  if (indent >= 0) rp_write_newline(list->out, indent);
  rp_buffer_text(list->out, "}");
}

/* Whether every byte beyond the dynamic sizes is zero, as a reader would leave it. */
static bool padding_is_zero(const listing *list, const rp_shape *shape, int dimension,
                            int64_t offset, bool beyond) {
  if (dimension == list->rank) {
    for (size_t i = 0; beyond && i < list->size; i++)
      if (list->data[(size_t)offset * list->size + i]) return false;
    return true;
  }
  for (int64_t i = 0; i < shape->dims[dimension]; i++)
    if (!padding_is_zero(list, shape, dimension + 1, offset + i * list->strides[dimension],
                         beyond || i >= list->counts[dimension]))
      return false;
  return true;
}

static int64_t empty_braces(const listing *list) {
  int64_t braces = 1;
  for (int d = 0; d < list->rank && list->counts[d]; d++) braces *= list->counts[d];
  return braces;
}

static void write_array(rp_buffer *out, const rp_literal *literal, bool after_shape, int indent) {
  const rp_shape *shape = rp_literal_shape(literal);
  listing list = {.out = out,
                  .type = shape->type,
                  .part = rp_type_part(shape->type),
                  .data = rp_literal_data(literal),
                  .size = rp_type_size(shape->type),
                  .rank = shape->count};
  list.per_line = list.size >= 8 ? 4 : 8;
  rp_shape_strides(shape, list.strides);
  for (int d = 0; d < list.rank; d++) list.counts[d] = rp_literal_dimension(literal, d);

  bool sized = rp_literal_has_sizes(literal), empty = rp_shape_elements(shape) == 0;
  if (sized) rp_write_ints(out, "()", (rp_ints){list.counts, list.rank});
  if (sized || after_shape) rp_buffer_text(out, " ");
  if (sized && !empty && !padding_is_zero(&list, shape, 0, 0, false))
    memcpy(list.counts, shape->dims, (size_t)list.rank * sizeof *shape->dims);
  if (empty && empty_braces(&list) > EMPTY_BRACES)
    rp_buffer_text(out, "{...}");
  else
    write_dimension(&list, 0, 0, indent);
}

/* Takes the shape's values off a budget, and stops counting once that is spent. */
static int64_t spend(const rp_shape *shape, int64_t budget) {
  if (shape->type != RP_TYPE_TUPLE) return budget - RP_MAX(rp_shape_elements(shape), 1);
  for (int i = 0; i < shape->count && budget >= 0; i++) budget = spend(&shape->elements[i], budget);
  return budget;
}

static void write_literal(rp_buffer *out, const rp_literal *literal, style how, int indent) {
  const rp_shape *shape = rp_literal_shape(literal);
  if (indent >= 0 && spend(shape, SHORT_LITERAL) >= 0) indent = -1;
  if (shape->type == RP_TYPE_TOKEN) {
    rp_buffer_text(out, "token[]");
  } else if (shape->type != RP_TYPE_TUPLE) {
    if (how != NO_SHAPES) rp_write_shape(out, shape, how == SHAPES_WITH_LAYOUTS);
    write_array(out, literal, how != NO_SHAPES, indent);
  } else {
    rp_buffer_text(out, "(");
    for (int i = 0; i < shape->count; i++) {
      write_break(out, i, deeper(indent));
      write_literal(out, rp_literal_element(literal, (size_t)i), how, deeper(indent));
    }
    if (indent >= 0) rp_write_newline(out, indent);
    rp_buffer_text(out, ")");
  }
}

void rp_write_literal(rp_buffer *out, const rp_literal *literal, int indent) {
  write_literal(out, literal, SHAPES, indent);
}

void rp_write_values(rp_buffer *out, const rp_literal *literal, int indent) {
  write_literal(out, literal, NO_SHAPES, indent);
}

void rp_write_literal_with_layouts(rp_buffer *out, const rp_literal *literal) {
  write_literal(out, literal, SHAPES_WITH_LAYOUTS, -1);
}

rp_status rp_literal_print(const rp_literal *literal, rp_sink sink, const rp_options *opts,
                           rp_error *err) {
  rp_env env;
  RP_TRY(rp_env_init(&env, opts, err));
  rp_buffer out = rp_buffer_to_sink(sink, &env);
  rp_write_literal(&out, literal, 0);
  rp_status status = rp_buffer_finish(&out, &env);
  rp_buffer_free(&out);
  return status;
}
