/* Writes each blob as the manifest comes to it, and encodes the manifest from the inside out. */
#include <pb_encode.h>
#include <string.h>

#include "codec/bundle/binding.h"
#include "codec/bundle/blob_writer.h"
#include "codec/bundle/rpb.h"
#include "codec/proto/shape_proto.h"
#include "schema/bundle.pb.h"

typedef RP_LIST(rp_bytes) field_list;

typedef struct {
  const rp_bundle *bundle;
  rp_arena arena; /* guarded */
  rp_blob_writer blobs;
  RP_LIST(rp_buffer) modules; /* kept, so that a later blob can be compared with them */
  rp_map module_blobs;        /* since functions may share a module */
  rp_buffer shape;
  const rp_env *env;
} writer;

static bool put_items(pb_ostream_t *stream, const pb_field_t *field, void *const *argument) {
  const field_list *list = *argument;
  for (int i = 0; i < list->count; i++)
    if (!pb_encode_tag(stream, PB_WT_STRING, field->tag) ||
        !pb_encode_string(stream, list->at[i].data, list->at[i].size))
      return false;
  return true;
}

static pb_callback_t repeated(field_list *list) {
  return (pb_callback_t){.funcs.encode = put_items, .arg = list};
}

/* A field that is left out when it is empty. */
static pb_callback_t single(writer *w, rp_bytes bytes) {
  field_list *list = RP_NEW(&w->arena, field_list, 1);
  list->at = rp_arena_copy(&w->arena, &bytes, 1, sizeof bytes);
  list->count = bytes.size > 0;
  return repeated(list);
}

static rp_bytes bytes_of(const char *text) { return (rp_bytes){text, strlen(text)}; }

static rp_status encode(writer *w, const pb_msgdesc_t *type, const void *message, rp_bytes *out) {
  size_t size = 0;
  bool sized = pb_get_encoded_size(&size, type, message);
  RP_TRY(rp_context(w->env, rp_wire_check_size(size, w->env), "the manifest"));
  *out = (rp_bytes){RP_NEW(&w->arena, pb_byte_t, size), size};
  pb_ostream_t stream = pb_ostream_from_buffer((pb_byte_t *)out->data, size);
  if (sized && pb_encode(&stream, type, message)) return RP_OK;
  return rp_fail(w->env, RP_ENVIRONMENT, "nanopb: %s", PB_GET_ERROR(&stream));
}

static rp_status write_array(writer *w, rp_blob_content content, rpb_Array *message,
                             field_list *arrays) {
  rp_bytes encoded;
  RP_TRY(rp_blob_writer_add(&w->blobs, content, &message->blob));
  RP_TRY(encode(w, rpb_Array_fields, message, &encoded));
  RP_PUSH(&w->arena, *arrays, encoded);
  return RP_OK;
}

static rp_status write_literal_arrays(writer *w, const rp_literal *literal, field_list *arrays) {
  const rp_shape *shape = rp_literal_shape(literal);
  for (int i = 0; shape->type == RP_TYPE_TUPLE && i < shape->count; i++)
    RP_TRY(write_literal_arrays(w, rp_literal_element(literal, (size_t)i), arrays));
  if (!rp_is_array(shape)) return RP_OK;
  rpb_Array message = {0};
  if (shape->dynamic && rp_literal_has_sizes(literal))
    message.sizes_count = (pb_size_t)shape->count;
  for (int d = 0; d < message.sizes_count; d++) message.sizes[d] = rp_literal_dimension(literal, d);
  rp_blob_content content = {.bytes = {rp_literal_data(literal), rp_shape_bytes(shape)}};
  return write_array(w, content, &message, arrays);
}

static rp_status write_stored_arrays(writer *w, const rp_value *value, field_list *arrays) {
  for (size_t i = 0; i < value->array_count; i++) {
    const rp_stored_array *array = &value->arrays[i];
    rpb_Array message = {.sizes_count = (pb_size_t)(array->sizes ? array->shape->count : 0)};
    for (int d = 0; d < message.sizes_count; d++) message.sizes[d] = array->sizes[d];
    RP_TRY(write_array(w, (rp_blob_content){.source = value->source, .array = array}, &message,
                       arrays));
  }
  return RP_OK;
}

/* NULL gives an empty message. */
static rp_status write_value(writer *w, const rp_value *value, rp_bytes *out) {
  *out = bytes_of("");
  if (!value) return RP_OK;
  field_list arrays = {0};
  RP_TRY(value->literal ? write_literal_arrays(w, value->literal, &arrays)
                        : write_stored_arrays(w, value, &arrays));
  w->shape.size = 0;
  RP_TRY(rp_shape_to_wire(value->shape, &w->shape, w->env));
  RP_TRY(rp_buffer_finish(&w->shape, w->env));
  rpb_Value message = {single(w, (rp_bytes){w->shape.data, w->shape.size}), repeated(&arrays)};
  return encode(w, rpb_Value_fields, &message, out);
}

static field_list list_of(writer *w, size_t count) {
  return (field_list){RP_NEW(&w->arena, rp_bytes, count), (int)count, (int)count};
}

static rp_status write_feed(writer *w, const rp_value *const *values, size_t count,
                            field_list *out) {
  *out = list_of(w, count);
  for (size_t i = 0; i < count; i++) RP_TRY(write_value(w, values[i], &out->at[i]));
  return RP_OK;
}

static rp_status write_named(writer *w, const char *name, const rp_value *value, rp_bytes *out) {
  rp_bytes encoded;
  RP_TRY(write_value(w, value, &encoded));
  rpb_NamedValue message = {single(w, bytes_of(name)), single(w, encoded)};
  return encode(w, rpb_NamedValue_fields, &message, out);
}

/* `stored` receives, by parameter number, the encoding of the binding's value. */
static rp_status write_binding(writer *w, const rp_binding *binding, rp_bytes *stored,
                               rp_bytes *out) {
  rp_bytes argument, value;
  RP_TRY(rp_binding_to_argument(binding, &w->arena, &argument, w->env));
  RP_TRY(write_value(w, binding->value, &value));
  if (binding->parameter >= 0) stored[binding->parameter] = value;
  rpb_Binding message = {.argument = single(w, argument),
                         .has_parameter = binding->parameter >= 0,
                         .parameter = (uint32_t)binding->parameter,
                         .value = single(w, value),
                         .has_result = binding->result >= 0,
                         .result = (uint32_t)binding->result};
  return encode(w, rpb_Binding_fields, &message, out);
}

static rp_status write_case(writer *w, const rp_function *function, const rp_case *one,
                            const rp_bytes *stored, rp_bytes *out) {
  field_list arguments = list_of(w, one->argument_count), infeed, outfeed;
  for (size_t i = 0; i < one->argument_count; i++) {
    bool inherited = one->arguments[i] == rp_record_of(function)->by_parameter[i]->value;
    rp_bytes *argument = &arguments.at[i];
    RP_TRY(write_value(w, inherited ? NULL : one->arguments[i], argument));
    /* Equal content gives equal bytes, whether or not it was given as the stored value. */
    if (argument->size == stored[i].size &&
        memcmp(argument->data, stored[i].data, argument->size) == 0)
      argument->size = 0;
  }
  rp_bytes result;
  RP_TRY(write_feed(w, one->infeed, one->infeed_count, &infeed));
  RP_TRY(write_value(w, one->result, &result));
  RP_TRY(write_feed(w, one->outfeed, one->outfeed_count, &outfeed));
  rpb_Case message = {.name = single(w, bytes_of(one->name)),
                      .arguments = repeated(&arguments),
                      .infeed = repeated(&infeed),
                      .result = single(w, result),
                      .outfeed = repeated(&outfeed),
                      .tolerance = (uint32_t)one->tolerance,
                      .rtol = one->rtol,
                      .atol = one->atol,
                      .platform = single(w, bytes_of(one->platform)),
                      .origin = single(w, bytes_of(one->origin))};
  return encode(w, rpb_Case_fields, &message, out);
}

static rp_status write_module(writer *w, const rp_module *module, uint64_t *index) {
  void **known = rp_map_slot(&w->module_blobs, &w->arena, &module, sizeof module);
  if (*known) {
    *index = *(uint64_t *)*known;
    return RP_OK;
  }
  uint64_t *blob = *known = RP_NEW(&w->arena, uint64_t, 1);
  RP_PUSH(&w->arena, w->modules, rp_buffer_make(w->env));
  rp_buffer *encoded = &w->modules.at[w->modules.count - 1];
  RP_TRY(rp_module_to_buffer(module, encoded, w->env));
  RP_TRY(rp_blob_writer_add(&w->blobs, (rp_blob_content){.bytes = {encoded->data, encoded->size}},
                            blob));
  *index = *blob;
  return RP_OK;
}

static rp_status write_function(writer *w, const rp_function *function, rp_bytes *out) {
  field_list names = list_of(w, function->result_count),
             bindings = list_of(w, function->binding_count);
  field_list cases = list_of(w, rp_function_case_count(function)),
             code = list_of(w, rp_function_code_count(function));
  rpb_Function message = {.name = single(w, bytes_of(function->name)),
                          .optimized = function->optimized,
                          .result_names = repeated(&names),
                          .tree = single(w, bytes_of(function->tree)),
                          .bindings = repeated(&bindings),
                          .cases = repeated(&cases),
                          .code = repeated(&code)};
  rp_bytes *stored = RP_NEW(&w->arena, rp_bytes, rp_module_parameter_count(function->module));
  RP_TRY(write_module(w, function->module, &message.module));
  for (int i = 0; i < names.count; i++) names.at[i] = bytes_of(function->result_names[i]);
  for (int i = 0; i < bindings.count; i++)
    RP_TRY(write_binding(w, &function->bindings[i], stored, &bindings.at[i]));
  for (int i = 0; i < cases.count; i++)
    RP_TRY(write_case(w, function, rp_function_case(function, (size_t)i), stored, &cases.at[i]));
  for (int i = 0; i < code.count; i++) {
    const rp_code *one = rp_function_code(function, (size_t)i);
    RP_TRY(write_named(w, one->target, one->image, &code.at[i]));
  }
  return encode(w, rpb_Function_fields, &message, out);
}

static rp_status write_bundle(void *context) {
  writer *w = context;
  const rp_bundle *bundle = w->bundle;
  field_list functions = list_of(w, rp_bundle_function_count(bundle));
  field_list values = list_of(w, rp_bundle_value_count(bundle));
  for (int i = 0; i < functions.count; i++)
    RP_TRY(write_function(w, rp_bundle_function(bundle, (size_t)i), &functions.at[i]));
  for (int i = 0; i < values.count; i++)
    RP_TRY(write_named(w, bundle->values.at[i].name, bundle->values.at[i].value, &values.at[i]));
  rpb_Manifest message = {bundle->storage, repeated(&functions), repeated(&values)};
  rp_bytes manifest;
  RP_TRY(encode(w, rpb_Manifest_fields, &message, &manifest));
  return rp_blob_writer_finish(&w->blobs, manifest);
}

rp_status rp_rpb_write(const rp_bundle *bundle, rp_sink sink, const rp_env *env) {
  writer w = {
      .bundle = bundle, .arena = rp_arena_make(env), .shape = rp_buffer_make(env), .env = env};
  rp_blob_writer_start(&w.blobs, bundle->storage, sink, &w.arena, env);
  rp_status status = rp_arena_guard(&w.arena, write_bundle, &w, env);
  for (int i = 0; i < w.modules.count; i++) rp_buffer_free(&w.modules.at[i]);
  rp_blob_writer_free(&w.blobs);
  rp_buffer_free(&w.shape);
  rp_arena_free(&w.arena);
  return status;
}
