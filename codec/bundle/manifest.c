#include "codec/bundle/manifest.h"

#include <pb_common.h>
#include <pb_decode.h>

/* Takes all that is left of a stream over memory, whose state is its place there. */
static rp_bytes take_rest(pb_istream_t *stream) {
  rp_bytes rest = {stream->state, stream->bytes_left};
  (void)pb_read(stream, NULL, rest.size);
  return rest;
}

static bool keep(pb_istream_t *stream, const pb_field_t *field, void **bytes) {
  (void)field;
  *(rp_bytes *)*bytes = take_rest(stream);
  return true;
}

static bool handle(pb_istream_t *stream, const pb_field_t *field, void **argument) {
  (void)field;
  const rp_field_handler *handler = *argument;
  *handler->status = handler->each(handler->context, take_rest(stream));
  return *handler->status == RP_OK;
}

pb_callback_t rp_keep_field(rp_bytes *bytes) {
  return (pb_callback_t){.funcs.decode = keep, .arg = bytes};
}

pb_callback_t rp_handle_field(const rp_field_handler *handler) {
  return (pb_callback_t){.funcs.decode = handle, .arg = (void *)handler};
}

/* nanopb passes a number to the callback of a field of bytes, from a copy that does not last. */
static bool has_right_wire_types(pb_istream_t *stream, const pb_msgdesc_t *type, void *message) {
  pb_field_iter_t field;
  pb_field_iter_begin(&field, type, message);
  while (stream->bytes_left) {
    pb_wire_type_t wire_type;
    uint32_t tag;
    bool ended;
    if (!pb_decode_tag(stream, &wire_type, &tag, &ended)) return false;
    if (wire_type != PB_WT_STRING && pb_field_iter_find(&field, tag) &&
        PB_ATYPE(field.type) == PB_ATYPE_CALLBACK)
      PB_RETURN_ERROR(stream, "wrong wire type");
    if (!pb_skip_field(stream, wire_type)) return false;
  }
  return true;
}

rp_status rp_manifest_decode(rp_bytes bytes, const pb_msgdesc_t *type, void *message,
                             const rp_status *handled, rp_error *err) {
  pb_istream_t start = pb_istream_from_buffer(bytes.data, bytes.size), stream = start;
  if (has_right_wire_types(&stream, type, message)) {
    stream = start;
    if (pb_decode(&stream, type, message)) return RP_OK;
  }
  if (handled && *handled != RP_OK) return *handled;
  return rp_error_set(err, RP_INVALID, "the manifest is malformed: %s", PB_GET_ERROR(&stream));
}
