#include "codec/file/format.h"

#include "codec/bundle/rpb.h"
#include "codec/proto/text_format.h"
#include "codec/value/literal.h"
#include "schema/argument.pb-c.h"
#include "schema/xla_hlo.pb-c.h"

#define MESSAGE_ROWS(id, read, write, type)                                                        \
  [RP_FORMAT_##id##_PB] = {read, write, &type##__descriptor, false},                               \
  [RP_FORMAT_##id##_PBTXT] = {read, write, &type##__descriptor, true}

static const rp_format_row rows[] = {
    [RP_FORMAT_BUNDLE] = {rp_read_bundle, rp_rpb_write, NULL, false},
    [RP_FORMAT_BUNDLE_TEXT] = {rp_read_bundle_text, rp_write_bundle_text, NULL, true},
    [RP_FORMAT_HLO_TEXT] = {rp_read_hlo_text, rp_write_hlo_text, NULL, true},
    [RP_FORMAT_NPY] = {rp_read_npy, rp_write_npy, NULL, false},
    [RP_FORMAT_NPZ] = {rp_read_npz, rp_write_npz, NULL, false},
    [RP_FORMAT_SAFETENSORS] = {rp_read_safetensors, rp_write_safetensors, NULL, false},
    MESSAGE_ROWS(TENSOR, rp_read_tensor_proto, rp_write_tensor_proto, tensorflow__tensor_proto),
    MESSAGE_ROWS(LITERAL, rp_read_literal_proto, rp_write_literal_proto, xla__literal_proto),
    MESSAGE_ROWS(ARGUMENT, rp_read_argument_proto, rp_write_argument_proto,
                 tensorflow__tf2xla__xla_argument_proto),
    MESSAGE_ROWS(HLO, rp_read_hlo_proto, rp_write_hlo_proto, xla__hlo_proto),
    MESSAGE_ROWS(SNAPSHOT, rp_read_snapshot, rp_write_snapshot, xla__hlo_snapshot),
    MESSAGE_ROWS(UNOPT, rp_read_unoptimized, rp_write_unoptimized, xla__hlo_unoptimized_snapshot),
    [RP_FORMAT_UNOPT_FRAMED] = {rp_read_unoptimized, rp_write_framed, NULL, false},
};

const rp_format_row *rp_format_row_of(rp_format format) {
  return (size_t)format < RP_COUNT(rows) && rows[format].read ? &rows[format] : NULL;
}

const ProtobufCMessageDescriptor *rp_message_type(rp_format format, rp_bytes content) {
  if ((format == RP_FORMAT_HLO_PB && rp_is_bare_module(content)) ||
      (format == RP_FORMAT_HLO_PBTXT && rp_is_bare_module_text(content)))
    return &xla__hlo_module_proto__descriptor;
  return format == RP_FORMAT_UNOPT_PB && rp_is_framed(content) ? NULL : rows[format].message;
}

rp_status rp_format_read(rp_format format, const rp_input *input, rp_bundle *bundle,
                         const rp_env *env) {
  const rp_format_row *row = &rows[format];
  if (!row->message || !row->text) return row->read(input, bundle, env);
  rp_buffer wire = rp_buffer_make(env);
  rp_status status = rp_pbtxt_read(rp_message_type(format, input->bytes), input->bytes, &wire, env);
  rp_input binary = {.bytes = {wire.data, wire.size}, .how = input->how};
  if (status == RP_OK) status = row->read(&binary, bundle, env);
  rp_buffer_free(&wire);
  return status;
}

rp_status rp_message_write(const ProtobufCMessageDescriptor *type, rp_bytes wire, bool text,
                           rp_sink sink, const rp_env *env) {
  rp_buffer out = rp_buffer_to_sink(sink, env);
  rp_status status = (text ? rp_pbtxt_write : rp_proto_canonicalize)(type, wire, &out, env);
  if (status == RP_OK) status = rp_buffer_finish(&out, env);
  rp_buffer_free(&out);
  return status;
}

static bool has_unknown_fields(const rp_literal *literal) {
  const rp_shape *shape = rp_literal_shape(literal);
  for (int i = 0; shape->type == RP_TYPE_TUPLE && i < shape->count; i++)
    if (has_unknown_fields(rp_literal_element(literal, (size_t)i))) return true;
  return rp_literal_unknown_fields(literal).size > 0;
}

/* Only another LiteralProto has a place for them. */
static void warn_of_unknown_fields(const rp_format_row *row, const rp_bundle *bundle,
                                   const rp_env *env) {
  if (row->write == rp_write_literal_proto || row->write == rp_write_snapshot ||
      row->write == rp_write_unoptimized)
    return;
  for (const rp_value *value = bundle->held; value; value = value->next) {
    if (!value->literal || !has_unknown_fields(value->literal)) continue;
    rp_warn(env, "a literal's unknown protobuf fields are left out");
    return;
  }
}

rp_status rp_format_write(rp_format format, const rp_bundle *bundle, rp_sink sink,
                          const rp_env *env) {
  const rp_format_row *row = &rows[format];
  warn_of_unknown_fields(row, bundle, env);
  if (!row->message || !row->text) return row->write(bundle, sink, env);
  rp_buffer wire = rp_buffer_make(env);
  rp_status status = row->write(bundle, rp_buffer_as_sink(&wire), env);
  if (wire.status != RP_OK) status = rp_buffer_finish(&wire, env);
  if (status == RP_OK)
    status = rp_message_write(row->message, (rp_bytes){wire.data, wire.size}, true, sink, env);
  rp_buffer_free(&wire);
  return status;
}
