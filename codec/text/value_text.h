/* Shapes and literals, for the parsers and printers of what holds them. */
#ifndef RP_CODEC_TEXT_VALUE_TEXT_H
#define RP_CODEC_TEXT_VALUE_TEXT_H

#include "codec/text/scanner.h"

/* Whether a type and its dimensions come next. */
bool rp_at_array_shape(rp_scanner *s);
/* A shape that passes rp_shape_check. */
rp_shape rp_scan_shape(rp_scanner *s);
/* The same where values follow, whose braces are not to be taken for a layout. */
rp_shape rp_scan_literal_shape(rp_scanner *s);
/* Checks a shape that the text repeats at `where` against the one that `whose` has. */
void rp_check_repeated_shape(rp_scanner *s, const char *where, const rp_shape *repeated,
                             const rp_shape *known, const char *whose);

/* The scanner holds the literals that these two return. */
rp_literal *rp_scan_literal(rp_scanner *s);
/* Values without their shape, as a constant has them. */
rp_literal *rp_scan_values(rp_scanner *s, const rp_shape *shape);

/* `indent` is as for rp_write_literal. */
void rp_write_values(rp_buffer *out, const rp_literal *literal, int indent);
/* On one line and with every layout, without which XLA takes `{1, 2}` for one. */
void rp_write_literal_with_layouts(rp_buffer *out, const rp_literal *literal);

#endif
