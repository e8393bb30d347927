#include "codec/hlo/devices.h"

/* A dimension along which device numbers vary. */
typedef struct {
  int64_t size, stride;
} axis;

static rp_status too_many(const rp_env *env) {
  return rp_fail(env, RP_LIMIT, "the number of devices is past the limit of %d", RP_MAX_DEVICES);
}

rp_status rp_check_devices(const rp_module *module, const rp_env *env) {
  if (module->replica_count < 0 || module->partition_count < 0)
    return rp_fail(env, RP_INVALID, "the number of replicas or partitions is negative");
  if (RP_MAX(module->replica_count, 1) > RP_MAX_DEVICES / RP_MAX(module->partition_count, 1))
    return too_many(env);
  return RP_OK;
}

static rp_status malformed(const char *cause, const rp_env *env) {
  return rp_fail(env, RP_INVALID, "replica groups: %s", cause);
}

/* Gives the axes of a row-major array of devices, and their number. */
static rp_status lay_out(rp_ints sizes, axis *axes, int64_t *count, const rp_env *env) {
  if (sizes.count > RP_MAX_RANK) return malformed("there are too many dimensions", env);
  *count = 1;
  for (int i = sizes.count - 1; i >= 0; i--) {
    if (sizes.at[i] < 1) return malformed("a size is not positive", env);
    if (sizes.at[i] > RP_MAX_DEVICES / *count) return too_many(env);
    axes[i] = (axis){sizes.at[i], *count};
    *count *= sizes.at[i];
  }
  return RP_OK;
}

/* The position of item `index` when counting along `axes`, the last one fastest. */
static int64_t position(const axis *axes, int count, int64_t index) {
  int64_t sum = 0;
  for (int i = count - 1; index; index /= axes[i--].size)
    sum += index % axes[i].size * axes[i].stride;
  return sum;
}

/* The devices 0 to count - 1, reshaped and transposed. */
static rp_status list_iota(rp_ints dims, rp_ints order, int64_t count, int64_t *ids,
                           const rp_env *env) {
  axis given[RP_MAX_RANK], transposed[RP_MAX_RANK];
  int64_t total;
  RP_TRY(lay_out(dims, given, &total, env));
  if (total != count) return malformed("the iota has another number of devices", env);
  if (order.count != dims.count) return malformed("the transpose has another rank", env);
  for (int i = 0; i < order.count; i++) {
    if (order.at[i] < 0 || order.at[i] >= order.count || rp_ints_find(order, order.at[i]) != i)
      return malformed("the transpose is no permutation", env);
    transposed[i] = given[order.at[i]];
  }
  for (int64_t i = 0; i < count; i++) ids[i] = position(transposed, order.count, i);
  return RP_OK;
}

static rp_status count_listed(rp_module *module, int64_t count, const rp_env *env) {
  if ((rp_edit_module_notes(module)->listed_devices += count) > RP_MAX_LISTED_DEVICES)
    return rp_fail(env, RP_LIMIT, "the replica groups list more than the limit of %d devices",
                   RP_MAX_LISTED_DEVICES);
  return RP_OK;
}

static void divide(const int64_t *ids, int64_t count, int64_t size, rp_arena *arena,
                   rp_collective *out) {
  out->group_count = (int)(count / size);
  rp_ints *groups = RP_NEW(arena, rp_ints, out->group_count);
  for (int g = 0; g < out->group_count; g++) groups[g] = (rp_ints){ids + g * size, (int)size};
  out->groups = groups;
}

static rp_status expand_iota(const Xla__IotaReplicaGroupListProto *iota, rp_module *module,
                             rp_collective *out, const rp_env *env) {
  int64_t sizes[] = {iota->num_replica_groups, iota->num_devices_per_group}, count;
  RP_TRY(lay_out((rp_ints){sizes, 2}, (axis[2]){0}, &count, env));
  RP_TRY(count_listed(module, count, env));
  int64_t *ids = RP_NEW(&module->arena, int64_t, count);
  rp_ints order = rp_slot_ints(rp_slot_named(iota, "iota_transpose_perm"), &module->arena);
  RP_TRY(list_iota(RP_LIST_OF(iota, iota_reshape_dims), order, count, ids, env));
  divide(ids, count, sizes[1], &module->arena, out);
  return RP_OK;
}

static rp_status list_mesh(const Xla__MeshProto *mesh, int64_t count, int64_t *ids,
                           const rp_env *env) {
  if (mesh->iota_transform)
    return list_iota(RP_LIST_OF(mesh->iota_transform, reshape_dims),
                     RP_LIST_OF(mesh->iota_transform, transpose_perm), count, ids, env);
  if (mesh->n_device_ids && mesh->n_device_ids != (size_t)count)
    return malformed("the mesh has another number of devices", env);
  for (int64_t i = 0; i < count; i++) ids[i] = mesh->n_device_ids ? mesh->device_ids[i] : i;
  return RP_OK;
}

/* A sub-axis is the middle one when an axis is split in three: pre_size, size and the rest. */
static rp_status resolve_axis(const Xla__AxisRefProto *reference, const axis *axes, size_t count,
                              axis *out, const rp_env *env) {
  if ((uint64_t)reference->mesh_axis_index >= count) return malformed("an axis is unknown", env);
  *out = axes[reference->mesh_axis_index];
  const Xla__AxisRefProto__SubAxis *part = reference->sub_axis_info;
  if (!part) return RP_OK;
  if (part->pre_size < 1 || part->size < 1 || out->size % part->pre_size ||
      out->size / part->pre_size % part->size)
    return malformed("a sub-axis does not divide its axis", env);
  *out = (axis){part->size, out->stride * (out->size / part->pre_size / part->size)};
  return RP_OK;
}

static bool overlap(axis a, axis b) {
  return a.stride % (b.stride * b.size) && b.stride % (a.stride * a.size);
}

/* A group is the devices that differ only along the chosen axes. */
static rp_status expand_mesh(const Xla__MeshAxesReplicaGroupListProto *list, rp_module *module,
                             rp_collective *out, const rp_env *env) {
  const Xla__MeshProto *mesh = list->mesh;
  if (!mesh) return malformed("the mesh is missing", env);
  if (list->n_axes > RP_MAX_RANK) return malformed("there are too many axes", env);
  int64_t *sizes = RP_NEW(&module->arena, int64_t, mesh->n_axes), count, size = 1;
  axis axes[RP_MAX_RANK], chosen[RP_MAX_RANK];
  for (size_t i = 0; i < mesh->n_axes; i++) sizes[i] = mesh->axes[i]->size;
  RP_TRY(lay_out((rp_ints){sizes, (int)mesh->n_axes}, axes, &count, env));
  for (size_t i = 0; i < list->n_axes; i++) {
    RP_TRY(resolve_axis(list->axes[i], axes, mesh->n_axes, &chosen[i], env));
    for (size_t k = 0; k < i; k++)
      if (overlap(chosen[i], chosen[k])) return malformed("two axes overlap", env);
    size *= chosen[i].size;
  }
  RP_TRY(count_listed(module, count, env));
  int64_t *ids = RP_NEW(&module->arena, int64_t, 2 * count), *devices = ids + count;
  RP_TRY(list_mesh(mesh, count, devices, env));
  for (int64_t first = 0, listed = 0; first < count; first++) {
    bool leads = true;
    for (size_t i = 0; leads && i < list->n_axes; i++)
      leads = first / chosen[i].stride % chosen[i].size == 0;
    for (int64_t i = 0; leads && i < size; i++)
      ids[listed++] = devices[first + position(chosen, (int)list->n_axes, i)];
  }
  divide(ids, count, size, &module->arena, out);
  return RP_OK;
}

rp_status rp_expand_groups(const Xla__HloInstructionProto *proto, rp_module *module,
                           rp_collective *out, const rp_env *env) {
  if (proto->replica_group_list_case == RP_IOTA_GROUPS)
    return expand_iota(proto->iota_collective_device_list, module, out, env);
  if (proto->replica_group_list_case == RP_MESH_GROUPS)
    return expand_mesh(proto->mesh_axes_replica_group_list, module, out, env);
  return RP_OK;
}
