/* The writing of numbers, lists and strings, on which the printers are built. */
#ifndef RP_CODEC_TEXT_SPELL_H
#define RP_CODEC_TEXT_SPELL_H

#include "codec/text/text.h"

void rp_write_int(rp_buffer *out, int64_t value);
/* Parted by commas, between the two `brackets`, or bare if that is "". */
void rp_write_ints(rp_buffer *out, const char *brackets, rp_ints list);
void rp_write_int32s(rp_buffer *out, const char brackets[2], const int32_t *list, size_t count);
/* Writes `separator` before every item of a list but the first. */
static inline void rp_write_separator(rp_buffer *out, size_t index, const char *separator) {
  if (index) rp_buffer_text(out, separator);
}
/* A line break, and `indent` spaces. */
void rp_write_newline(rp_buffer *out, int indent);
void rp_write_indent(rp_buffer *out, int indent);

void rp_write_quoted(rp_buffer *out, rp_bytes string, char quote);
/* Text in matching braces stands as it is, if it is printable; any other is quoted. */
void rp_write_string_or_braces(rp_buffer *out, rp_bytes string);

#endif
