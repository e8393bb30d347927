/* xla.HloUnoptimizedSnapshot: a module and each partition's arguments, with no result. A partition
 * is a case.
 *
 * The plain form is that one message. The framed form is its length as a varint, the message with a
 * descriptor in place of each argument, and then the arguments (framed.h), so it can pass 2 GiB. */
#include <inttypes.h>

#include "codec/file/computation.h"
#include "codec/file/framed.h"
#include "codec/proto/message.h"
#include "schema/xla_hlo.pb-c.h"

enum { MODULE = 1, PARTITIONS = 2, VERSION = 3 };
enum { INPUTS_ARGUMENTS = 1, INPUTS_DESCRIPTORS = 2, DESCRIPTOR_SIZE = 2 };

typedef struct {
  rp_bundle *bundle;
  const rp_function *function;
  bool framed;
  rp_wire arguments; /* those of the framed form that have not been read */
  rp_arena scratch;
  const rp_env *env;
} reading;

static rp_status read_framed_argument(reading *job, const Xla__HloInputs__LiteralDescriptor *about,
                                      const rp_value **out) {
  const rp_env *env = job->env;
  uint64_t size = about->argument_size_bytes,
           left = (uint64_t)(job->arguments.end - job->arguments.at);
  if (about->version > 0)
    return rp_fail(env, RP_UNSUPPORTED, "it has version %" PRId32 "; reprise reads version 0",
                   about->version);
  if (size > left)
    return rp_fail(env, RP_INVALID,
                   "the file is cut off: %" PRIu64 " of %" PRIu64 " bytes are there", left, size);
  rp_literal *literal;
  RP_TRY(rp_framed_literal_read((rp_bytes){job->arguments.at, size}, &literal, env));
  job->arguments.at += size;
  return rp_bundle_take(job->bundle, literal, out, env);
}

static rp_status read_framed_partition(reading *job, rp_bytes encoded) {
  const rp_env *env = job->env;
  Xla__HloInputs *inputs;
  RP_TRY(rp_proto_unpack(&xla__hlo_inputs__descriptor, encoded, &job->scratch, &inputs, env));
  if (inputs->n_arguments)
    return rp_fail(env, RP_INVALID, "the framed form holds descriptors here, not arguments");
  size_t count = inputs->n_arguments_descriptors;
  if (!count && rp_module_parameter_count(job->function->module)) return RP_OK;
  const rp_value **arguments = RP_NEW(&job->scratch, const rp_value *, count);
  if (!arguments) return rp_fail_memory(env);
  for (size_t i = 0; i < count; i++)
    RP_TRY(rp_context(env,
                      read_framed_argument(job, inputs->arguments_descriptors[i], &arguments[i]),
                      "argument %zu", i));
  rp_case added = {.struct_size = sizeof added, .arguments = arguments, .argument_count = count};
  return rp_bundle_add_case(job->bundle, job->function, &added, env->error);
}

static rp_status read_plain_partition(const reading *job, rp_bytes encoded) {
  for (rp_wire wire = rp_wire_open(encoded); rp_wire_more(&wire);) {
    rp_wire_field field;
    RP_TRY(rp_wire_next(&wire, &field, job->env));
    if (field.number == INPUTS_DESCRIPTORS)
      return rp_fail(job->env, RP_INVALID,
                     "it has descriptors of arguments, but the file is not framed");
  }
  return rp_add_encoded_case(encoded, INPUTS_ARGUMENTS, (rp_case){0}, job->bundle, job->function,
                             job->env);
}

static rp_status check_version(rp_bytes message, const rp_env *env) {
  for (rp_wire wire = rp_wire_open(message); rp_wire_more(&wire);) {
    rp_wire_field field;
    RP_TRY(rp_wire_next(&wire, &field, env));
    if (field.number == VERSION && field.type == RP_WIRE_VARINT && (int32_t)field.value > 0)
      return rp_fail(env, RP_UNSUPPORTED,
                     "the snapshot has version %" PRId32 "; reprise reads version 0",
                     (int32_t)field.value);
    if (field.number == PARTITIONS && field.type != RP_WIRE_BYTES)
      return rp_fail(env, RP_INVALID, "a partition has the wrong wire type");
  }
  return RP_OK;
}

static rp_status read_message(reading *job, const rp_input *input, rp_bytes message) {
  const rp_env *env = job->env;
  rp_bytes module;
  RP_TRY(rp_wire_check_size(message.size, env));
  RP_TRY(check_version(message, env));
  RP_TRY(rp_single_field(message, MODULE, &module, env));
  RP_TRY(rp_add_encoded_module(input, module, job->bundle, &job->function, env));
  rp_warn_of_unknown_fields(message, VERSION, env);
  size_t index = 0;
  for (rp_wire wire = rp_wire_open(message); rp_wire_more(&wire);) {
    rp_wire_field field;
    RP_TRY(rp_wire_next(&wire, &field, env));
    if (field.number != PARTITIONS) continue;
    rp_status status = job->framed ? read_framed_partition(job, field.bytes)
                                   : read_plain_partition(job, field.bytes);
    RP_TRY(rp_context(env, status, "partition %zu", index++));
  }
  if (!rp_wire_more(&job->arguments)) return RP_OK;
  return rp_fail(env, RP_INVALID, "%td bytes follow the last argument",
                 job->arguments.end - job->arguments.at);
}

rp_status rp_read_unoptimized(const rp_input *input, rp_bundle *bundle, const rp_env *env) {
  rp_bytes message = input->bytes;
  reading job = {bundle, NULL, rp_is_framed(message), rp_wire_open(message), rp_arena_make(env),
                 env};
  if (job.framed) {
    uint64_t length;
    if (!rp_wire_varint(&job.arguments, &length) ||
        length > (uint64_t)(job.arguments.end - job.arguments.at))
      return rp_fail(env, RP_INVALID, "the file is cut off, or is no unoptimized snapshot");
    message = (rp_bytes){job.arguments.at, length};
  }
  job.arguments.at += message.size;
  rp_status status = read_message(&job, input, message);
  rp_arena_free(&job.scratch);
  return status;
}

static rp_literal *const *arguments_of(const rp_calls *calls, size_t call) {
  return calls->arguments + call * calls->parameter_count;
}

static rp_status partition_size(const rp_calls *calls, size_t call, uint64_t *size,
                                const rp_env *env) {
  return rp_literal_fields_size(arguments_of(calls, call), calls->parameter_count, INPUTS_ARGUMENTS,
                                size, env);
}

static rp_status write_plain(const rp_calls *calls, rp_buffer *out, const rp_env *env) {
  uint64_t total = rp_wire_field_size(MODULE, calls->module.size), size;
  for (size_t i = 0; i < calls->count; i++) {
    RP_TRY(partition_size(calls, i, &size, env));
    total += rp_wire_field_size(PARTITIONS, size);
  }
  RP_TRY(rp_wire_check_size(total, env));
  rp_wire_put_bytes(out, MODULE, (rp_bytes){calls->module.data, calls->module.size});
  for (size_t i = 0; i < calls->count; i++) {
    RP_TRY(partition_size(calls, i, &size, env));
    rp_wire_put_header(out, PARTITIONS, size);
    RP_TRY(rp_literal_fields_write(arguments_of(calls, i), calls->parameter_count, INPUTS_ARGUMENTS,
                                   out, env));
  }
  return RP_OK;
}

static rp_status describe_partition(const rp_calls *calls, size_t call, rp_buffer *out,
                                    const rp_env *env) {
  rp_buffer inputs = rp_buffer_make(env);
  rp_status status = RP_OK;
  for (size_t i = 0; status == RP_OK && i < calls->parameter_count; i++) {
    uint64_t size;
    status = rp_framed_literal_size(arguments_of(calls, call)[i], &size, env);
    rp_wire_put_header(&inputs, INPUTS_DESCRIPTORS, 1 + rp_varint_size(size));
    rp_wire_put_number(&inputs, DESCRIPTOR_SIZE, size);
  }
  if (status == RP_OK) status = rp_buffer_finish(&inputs, env);
  rp_wire_put_bytes(out, PARTITIONS, (rp_bytes){inputs.data, inputs.size});
  rp_buffer_free(&inputs);
  return status;
}

static rp_status write_framed(const rp_calls *calls, rp_buffer *out, const rp_env *env) {
  rp_buffer partitions = rp_buffer_make(env);
  rp_status status = RP_OK;
  for (size_t i = 0; status == RP_OK && i < calls->count; i++)
    status = describe_partition(calls, i, &partitions, env);
  if (status == RP_OK) status = rp_buffer_finish(&partitions, env);
  uint64_t length = rp_wire_field_size(MODULE, calls->module.size) + partitions.size;
  if (status == RP_OK) status = rp_wire_check_size(length, env);
  if (status == RP_OK) {
    rp_wire_put_varint(out, length);
    rp_wire_put_bytes(out, MODULE, (rp_bytes){calls->module.data, calls->module.size});
    rp_buffer_add(out, partitions.data, partitions.size);
  }
  rp_buffer_free(&partitions);
  for (size_t i = 0; status == RP_OK && i < calls->count * calls->parameter_count; i++)
    status = rp_framed_literal_write(calls->arguments[i], out, env);
  return status;
}

static rp_status write_form(const rp_bundle *bundle, bool framed, rp_sink sink, const rp_env *env) {
  rp_calls calls;
  rp_buffer out = rp_buffer_to_sink(sink, env);
  rp_status status = rp_calls_gather(bundle, SIZE_MAX, &calls, env);
  for (size_t i = 0; status == RP_OK && i < rp_function_case_count(calls.function); i++) {
    if (!rp_function_case(calls.function, i)->result) continue;
    rp_warn(env, "an unoptimized snapshot holds no result, so the recorded one is left out");
    break;
  }
  if (status == RP_OK) status = (framed ? write_framed : write_plain)(&calls, &out, env);
  if (status == RP_OK) status = rp_buffer_finish(&out, env);
  rp_buffer_free(&out);
  rp_calls_free(&calls);
  return status;
}

rp_status rp_write_unoptimized(const rp_bundle *bundle, rp_sink sink, const rp_env *env) {
  return write_form(bundle, false, sink, env);
}

rp_status rp_write_framed(const rp_bundle *bundle, rp_sink sink, const rp_env *env) {
  return write_form(bundle, true, sink, env);
}
