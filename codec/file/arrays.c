/* Files of plain arrays: npy, npz and safetensors. */
#include "codec/array/array.h"
#include "codec/file/format.h"

/* A literal that keeps the input alive, so that arrays can point into it; NULL if nothing can. */
static rp_status make_owner(const rp_input *input, rp_literal **out, const rp_env *env) {
  *out = NULL;
  if (!input->source) return RP_OK;
  rp_options opts = rp_env_options(env);
  rp_shape shape = {
      .type = RP_TYPE_U8, .count = 1, .dims = (int64_t[]){(int64_t)input->bytes.size}};
  RP_TRY(rp_literal_borrow(&shape, input->bytes.data, rp_source_release, input->source, &opts, out,
                           env->error));
  rp_source_retain(input->source);
  return RP_OK;
}

rp_status rp_read_npy(const rp_input *input, rp_bundle *bundle, const rp_env *env) {
  rp_literal *owner, *array;
  RP_TRY(make_owner(input, &owner, env));
  rp_status status = rp_npy_read(input->bytes, input->how->type, owner, &array, env);
  rp_literal_release(owner);
  return status == RP_OK ? rp_bundle_take_named(bundle, "", array, env) : status;
}

typedef struct {
  rp_bundle *bundle;
  const rp_env *env;
} taking;

static rp_status take_array(void *context, const char *name, rp_literal *array) {
  const taking *job = context;
  return rp_bundle_take_named(job->bundle, name, rp_literal_retain(array), job->env);
}

rp_status rp_read_npz(const rp_input *input, rp_bundle *bundle, const rp_env *env) {
  rp_literal *owner;
  RP_TRY(make_owner(input, &owner, env));
  rp_array_taker taker = {take_array, &(taking){bundle, env}};
  rp_status status = rp_npz_read(input->bytes, input->how->type, owner, taker, env);
  rp_literal_release(owner);
  return status;
}

rp_status rp_read_safetensors(const rp_input *input, rp_bundle *bundle, const rp_env *env) {
  rp_literal *owner;
  RP_TRY(make_owner(input, &owner, env));
  rp_array_taker taker = {take_array, &(taking){bundle, env}};
  rp_status status = rp_safetensors_read(input->bytes, owner, taker, env);
  rp_literal_release(owner);
  return status;
}

rp_status rp_write_npy(const rp_bundle *bundle, rp_sink sink, const rp_env *env) {
  return rp_write_only_value(bundle, rp_npy_write, sink, env);
}

typedef struct {
  const rp_bundle *bundle;
  rp_arena arena;                 /* guarded */
  RP_LIST(rp_named_array) arrays; /* retained */
  rp_literal *loaded;
  const rp_env *env;
} gathering;

static void add_array(gathering *job, const char *name, const rp_literal *array) {
  RP_PUSH(&job->arena, job->arrays, (rp_named_array){name, array});
  rp_literal_retain(array);
}

/* A lone value with no name, or each element of such a tuple, is named as NumPy would. */
static rp_status gather(void *context) {
  gathering *job = context;
  for (int i = 0; i < job->bundle->values.count; i++) {
    rp_named_value named = job->bundle->values.at[i];
    rp_literal_release(job->loaded);
    RP_TRY(rp_value_read(named.value, &job->loaded, job->env));
    const rp_shape *shape = named.value->shape;
    if (*named.name || job->bundle->values.count > 1)
      add_array(job, named.name, job->loaded);
    else if (shape->type != RP_TYPE_TUPLE)
      add_array(job, "arr_0", job->loaded);
    else
      for (int e = 0; e < shape->count; e++)
        add_array(job, rp_arena_format(&job->arena, "arr_%d", e),
                  rp_literal_element(job->loaded, (size_t)e));
  }
  return RP_OK;
}

typedef rp_status array_writer(const rp_named_array *arrays, size_t count, rp_buffer *out,
                               const rp_env *env);

static rp_status write_arrays(const rp_bundle *bundle, array_writer *write, rp_sink sink,
                              const rp_env *env) {
  RP_TRY(rp_check_only_values(bundle, env));
  gathering job = {.bundle = bundle, .arena = rp_arena_make(env), .env = env};
  rp_buffer out = rp_buffer_to_sink(sink, env);
  rp_status status = rp_arena_guard(&job.arena, gather, &job, env);
  if (status == RP_OK) status = write(job.arrays.at, (size_t)job.arrays.count, &out, env);
  if (status == RP_OK) status = rp_buffer_finish(&out, env);
  for (int i = 0; i < job.arrays.count; i++)
    rp_literal_release((rp_literal *)job.arrays.at[i].array);
  rp_literal_release(job.loaded);
  rp_buffer_free(&out);
  rp_arena_free(&job.arena);
  return status;
}

rp_status rp_write_npz(const rp_bundle *bundle, rp_sink sink, const rp_env *env) {
  return write_arrays(bundle, rp_npz_write, sink, env);
}

rp_status rp_write_safetensors(const rp_bundle *bundle, rp_sink sink, const rp_env *env) {
  return write_arrays(bundle, rp_safetensors_write, sink, env);
}
