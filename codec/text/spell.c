#include "codec/text/spell.h"

#include "codec/text/number.h"

void rp_write_int(rp_buffer *out, int64_t value) {
  rp_write_number(out, RP_TYPE_S64, (uint64_t)value);
}

void rp_write_ints(rp_buffer *out, const char *brackets, rp_ints list) {
  if (*brackets) rp_buffer_add(out, brackets, 1);
  for (int i = 0; i < list.count; i++) {
    rp_write_separator(out, i, ",");
    rp_write_int(out, list.at[i]);
  }
  if (*brackets) rp_buffer_add(out, brackets + 1, 1);
}

void rp_write_int32s(rp_buffer *out, const char brackets[2], const int32_t *list, size_t count) {
  rp_buffer_add(out, brackets, 1);
  for (size_t i = 0; i < count; i++) {
    rp_write_separator(out, i, ",");
    rp_write_int(out, list[i]);
  }
  rp_buffer_add(out, brackets + 1, 1);
}

void rp_write_indent(rp_buffer *out, int indent) {
  static const char spaces[] = "                ";
  for (; indent > 0; indent -= (int)sizeof spaces - 1)
    rp_buffer_add(out, spaces, RP_MIN((size_t)indent, sizeof spaces - 1));
}

void rp_write_newline(rp_buffer *out, int indent) {
  rp_buffer_text(out, "\n");
  rp_write_indent(out, indent);
}
