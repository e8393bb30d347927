/* XLA's spelling of shapes. */
#include <string.h>

#include "codec/value/shape.h"

/* Counts all that is written, and keeps what fits. */
typedef struct {
  char *text;
  size_t capacity, length;
} writer;

static void put(writer *out, const char *text) {
  for (; *text; text++, out->length++)
    if (out->length + 1 < out->capacity) out->text[out->length] = *text;
}

static void put_number(writer *out, int64_t number) {
  char digits[24], *first = digits + sizeof digits;
  uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
  *--first = '\0';
  do {
    *--first = (char)('0' + magnitude % 10);
    magnitude /= 10;
  } while (magnitude);
  if (number < 0) *--first = '-';
  put(out, first);
}

static void put_detail(writer *out, const char *opening, int64_t number) {
  if (number == 0) return;
  put(out, opening);
  put_number(out, number);
  put(out, ")");
}

static void put_details(writer *out, const rp_layout_details *details) {
  put(out, details->tile_count ? ":T" : ":");
  for (int t = 0; t < details->tile_count; t++) {
    put(out, "(");
    for (int i = 0; i < details->tiles[t].count; i++) {
      if (i) put(out, ",");
      if (details->tiles[t].at[i] == RP_TILE_COMBINED)
        put(out, "*");
      else
        put_number(out, details->tiles[t].at[i]);
    }
    put(out, ")");
  }
  put_detail(out, "L(", details->tail_padding > 1 ? details->tail_padding : 0);
  put_detail(out, "E(", details->element_size_in_bits);
  put_detail(out, "S(", details->memory_space);
  put_detail(out, "M(", details->metadata_prefix_bytes);
}

static void put_layout(writer *out, const rp_shape *shape) {
  const rp_layout_details *details = shape->details;
  bool detailed =
      details && (details->tile_count || details->tail_padding > 1 || details->memory_space ||
                  details->element_size_in_bits || details->metadata_prefix_bytes);
  if (shape->count == 0 && !detailed) return;
  put(out, "{");
  for (int i = 0; i < shape->count; i++) {
    if (i) put(out, ",");
    put_number(out, rp_shape_minor(shape, i));
  }
  if (detailed) put_details(out, details);
  put(out, "}");
}

static void put_shape(writer *out, const rp_shape *shape, bool with_layout) {
  if (shape->type == RP_TYPE_TUPLE) {
    put(out, "(");
    for (int i = 0; i < shape->count; i++) {
      if (i) put(out, ", ");
      put_shape(out, &shape->elements[i], with_layout);
    }
    put(out, ")");
    return;
  }
  put(out, rp_type_name(shape->type));
  put(out, "[");
  for (int d = 0; d < shape->count; d++) {
    if (d) put(out, ",");
    if (d < RP_MAX_RANK && shape->dynamic >> d & 1) put(out, "<=");
    put_number(out, shape->dims[d]);
  }
  put(out, "]");
  if (with_layout && rp_is_array(shape)) put_layout(out, shape);
}

size_t rp_shape_format(const rp_shape *shape, bool with_layout, char *text, size_t capacity) {
  writer out = {text, capacity, 0};
  put_shape(&out, shape, with_layout);
  if (capacity) text[RP_MIN(out.length, capacity - 1)] = '\0';
  return out.length;
}

rp_brief rp_shape_brief(const rp_shape *shape) {
  rp_brief brief;
  if (rp_shape_format(shape, false, brief.text, sizeof brief.text) >= sizeof brief.text)
    memcpy(brief.text + sizeof brief.text - 4, "...", 4);
  return brief;
}
