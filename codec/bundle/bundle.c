/* A bundle's life, and its named values. */
#include "codec/bundle/bundle.h"

#include <stdio.h>
#include <string.h>

rp_status rp_bundle_new(rp_bundle **out, const rp_env *env) {
  rp_bundle *bundle = *out = rp_alloc(&env->allocator, sizeof *bundle);
  if (!bundle) return rp_fail_memory(env);
  *bundle = (rp_bundle){.references = 1, .env = *env, .arena = rp_arena_make(env)};
  bundle->env.error = NULL;
  return RP_OK;
}

rp_status rp_bundle_create(const rp_options *opts, rp_bundle **out, rp_error *err) {
  *out = NULL;
  rp_env env;
  RP_TRY(rp_env_init(&env, opts, err));
  return rp_bundle_new(out, &env);
}

rp_env rp_bundle_env(const rp_bundle *bundle, rp_error *err) {
  rp_env env = bundle->env;
  env.error = err;
  return env;
}

rp_bundle *rp_bundle_retain(const rp_bundle *bundle) {
  rp_bundle *counted = (rp_bundle *)bundle;
  if (counted) atomic_fetch_add_explicit(&counted->references, 1, memory_order_relaxed);
  return counted;
}

void rp_bundle_release(rp_bundle *bundle) {
  if (!bundle || atomic_fetch_sub_explicit(&bundle->references, 1, memory_order_acq_rel) != 1)
    return;
  for (rp_value *value = bundle->held; value; value = value->next) {
    rp_literal_release(value->literal);
    rp_source_release(value->source);
  }
  for (int i = 0; i < bundle->functions.count; i++)
    rp_module_release((rp_module *)bundle->functions.at[i]->function.module);
  rp_source_release(bundle->source);
  rp_arena_free(&bundle->arena);
  rp_allocator allocator = bundle->env.allocator;
  rp_free(&allocator, bundle, sizeof *bundle);
}

const char *rp_bundle_string(rp_bundle *bundle, const char *text) {
  return text && *text ? rp_arena_string(&bundle->arena, text, strlen(text)) : "";
}

rp_status rp_name_from_bytes(rp_bytes bytes, rp_arena *arena, const char **out, const rp_env *env) {
  *out = "";
  if (!bytes.size) return RP_OK;
  if (memchr(bytes.data, 0, bytes.size)) return rp_fail(env, RP_INVALID, "a name holds a NUL");
  *out = rp_arena_string(arena, bytes.data, bytes.size);
  return *out ? RP_OK : rp_fail_memory(env);
}

void rp_name_list_add(rp_name_list *list, const char *name) {
  enum { LONGEST = 100, RESERVE = LONGEST + 16 };
  if (list->length == sizeof list->text) return;
  char *end = list->text + list->length;
  if (list->length + RESERVE < sizeof list->text) {
    list->length +=
        (size_t)snprintf(end, RESERVE, "%s\"%.*s\"", list->length ? ", " : "", LONGEST, name);
  } else {
    memcpy(end, ", ...", sizeof ", ...");
    list->length = sizeof list->text;
  }
}

uint64_t rp_bundle_content_size(const rp_bundle *bundle) {
  uint64_t size = 0;
  for (const rp_value *value = bundle->held; value; value = value->next)
    size = RP_MIN(size + rp_shape_bytes(value->shape), (uint64_t)1 << 62);
  return size;
}

rp_format rp_bundle_format(const rp_bundle *bundle) { return bundle->format; }
rp_storage rp_bundle_storage(const rp_bundle *bundle) { return bundle->storage; }

const char *rp_storage_name(rp_storage storage) {
  switch (storage) {
  case RP_STORAGE_AUTO: return "auto";
  case RP_STORAGE_RAW: return "raw";
  case RP_STORAGE_ZSTD: return "zstd";
  }
  return NULL;
}

void rp_bundle_set_storage(rp_bundle *bundle, rp_storage storage) {
  bundle->storage = rp_storage_name(storage) ? storage : RP_STORAGE_AUTO;
}

size_t rp_bundle_value_count(const rp_bundle *bundle) { return (size_t)bundle->values.count; }

const char *rp_bundle_value_name(const rp_bundle *bundle, size_t index) {
  return index < rp_bundle_value_count(bundle) ? bundle->values.at[index].name : NULL;
}

const rp_value *rp_bundle_value(const rp_bundle *bundle, size_t index) {
  return index < rp_bundle_value_count(bundle) ? bundle->values.at[index].value : NULL;
}

const rp_value *rp_bundle_find_value(const rp_bundle *bundle, const char *name) {
  if (!name) name = "";
  return rp_map_get(&bundle->value_names, name, strlen(name));
}

typedef struct {
  rp_bundle *bundle;
  rp_named_value given;
} naming;

static rp_status name_value(void *context) {
  naming *job = context;
  rp_bundle *bundle = job->bundle;
  rp_named_value named = {rp_bundle_string(bundle, job->given.name),
                          rp_value_import(bundle, job->given.value)};
  void **slot = rp_map_slot(&bundle->value_names, &bundle->arena, named.name, strlen(named.name));
  RP_PUSH(&bundle->arena, bundle->values, named);
  *slot = (void *)named.value;
  return RP_OK;
}

rp_status rp_bundle_add_value(rp_bundle *bundle, const char *name, const rp_value *value,
                              rp_error *err) {
  rp_env env = rp_bundle_env(bundle, err);
  if (!name) name = "";
  if (!value) return rp_fail(&env, RP_INVALID, "the value \"%s\" is NULL", name);
  if (rp_bundle_find_value(bundle, name))
    return rp_fail(&env, RP_INVALID, "two values are called \"%s\"", name);
  return rp_arena_guard(&bundle->arena, name_value, &(naming){bundle, {name, value}}, &env);
}

rp_status rp_bundle_take_named(rp_bundle *bundle, const char *name, rp_literal *literal,
                               const rp_env *env) {
  const rp_value *value;
  RP_TRY(rp_bundle_take(bundle, literal, &value, env));
  return rp_bundle_add_value(bundle, name, value, env->error);
}

static rp_status verify_value(const rp_value *value, rp_map *seen, rp_arena *arena,
                              const rp_env *env) {
  for (size_t i = 0; i < value->array_count; i++) {
    const rp_stored_array *array = &value->arrays[i];
    uint64_t key[] = {(uintptr_t)value->source, array->blob.offset, array->blob.size,
                      array->shape->type};
    void **slot = rp_map_slot(seen, arena, key, sizeof key);
    if (!slot) return rp_fail_memory(env);
    if (*slot) continue;
    *slot = (void *)array;
    rp_literal *literal;
    rp_status status = rp_stored_array_read(value->source, array, &literal, env);
    RP_TRY(rp_source_blame(value->source, status, env));
    rp_literal_release(literal);
  }
  return RP_OK;
}

rp_status rp_bundle_verify(const rp_bundle *bundle, rp_error *err) {
  rp_env env = rp_bundle_env(bundle, err);
  rp_status status = RP_OK;
  if (bundle->source) {
    rp_container container;
    status = rp_container_open(bundle->source->bytes, &container, err);
    if (status == RP_OK) status = rp_container_check(&container, err);
    RP_TRY(rp_source_blame(bundle->source, status, &env));
  }
  rp_arena arena = rp_arena_make(&env);
  rp_map seen = {0};
  for (const rp_value *value = bundle->held; value && status == RP_OK; value = value->next)
    status = verify_value(value, &seen, &arena, &env);
  rp_arena_free(&arena);
  return status;
}
