/* Device buffers from and to DLPack. */
#include "codec/array/dlpack.h"

#include "codec/value/literal.h"
#include "runtime/client/client.h"
#include "runtime/client/device_buffer.h"

/* All devices of the host have the one memory, which DLPack calls CPU 0. */
static rp_dl_device dlpack_device(const rp_device *device) {
  int32_t type = device->client->platform->dlpack_type;
  return (rp_dl_device){type, type == RP_DL_CPU ? 0 : device->ordinal};
}

static bool can_share(const rp_device *device, const rp_dl_import *tensor) {
  rp_dl_device own = dlpack_device(device);
  if (tensor->device.type != own.type || !tensor->dense) return false;
  if (own.type != RP_DL_CPU) return tensor->device.id == own.id;
  return tensor->data && rp_array_is_usable(&tensor->shape, tensor->data);
}

static rp_status copy_in(rp_device *device, const rp_dl_import *tensor, rp_device_buffer **out,
                         const rp_env *env) {
  rp_literal *copy;
  RP_TRY(rp_dl_copy(tensor, &copy, env));
  rp_status status = rp_device_buffer_upload(device, &tensor->shape, copy, NULL, out, env);
  rp_literal_release(copy);
  if (status == RP_OK) tensor->release(tensor->managed);
  return status;
}

static rp_status import_tensor(rp_client *client, int ordinal, void *managed, bool versioned,
                               rp_device_buffer **out, rp_error *err) {
  *out = NULL;
  rp_env env = rp_client_env(client, err);
  rp_device *device;
  rp_dl_import tensor;
  RP_TRY(rp_client_device(client, ordinal, &device, err));
  RP_TRY(rp_dl_inspect(managed, versioned, &tensor, &env));
  if (can_share(device, &tensor)) {
    RP_TRY(rp_device_buffer_of_shape(device, &tensor.shape, out, &env));
    rp_memory_borrow((*out)->leaves[0], tensor.data, rp_shape_bytes(&tensor.shape),
                     tensor.read_only, tensor.release, tensor.managed);
    return RP_OK;
  }
  if (tensor.device.type == RP_DL_CPU) return copy_in(device, &tensor, out, &env);
  return rp_fail(&env, RP_UNSUPPORTED,
                 "DLPack: device %d of platform %s cannot take this tensor from %s device %d",
                 ordinal, client->platform->name, rp_dl_device_name(tensor.device.type),
                 tensor.device.id);
}

rp_status rp_device_buffer_from_dlpack(rp_client *client, int device,
                                       struct DLManagedTensorVersioned *tensor,
                                       rp_device_buffer **out, rp_error *err) {
  return import_tensor(client, device, tensor, true, out, err);
}

rp_status rp_device_buffer_from_dlpack_legacy(rp_client *client, int device,
                                              struct DLManagedTensor *tensor,
                                              rp_device_buffer **out, rp_error *err) {
  return import_tensor(client, device, tensor, false, out, err);
}

static rp_status export_pinned(rp_device_buffer *buffer, bool versioned, void *out,
                               const rp_env *env) {
  const rp_shape *shape = buffer->shape;
  if (!rp_is_array(shape))
    return rp_fail(env, RP_INVALID, "DLPack holds one array, and not %s",
                   rp_shape_brief(shape).text);
  if (buffer->event) RP_TRY(rp_event_wait(buffer->event, env->error));
  int64_t sizes[RP_MAX_RANK];
  if (shape->dynamic)
    RP_TRY(rp_leaves_read_sizes(
        &(rp_leaves){.device = buffer->device, .memories = buffer->leaves + 1}, shape, sizes, env));
  rp_memory *memory = buffer->leaves[0];
  rp_dl_export array = {.device = dlpack_device(buffer->device),
                        .shape = shape,
                        .sizes = shape->dynamic ? sizes : NULL,
                        .data = memory->block.data,
                        .read_only = memory->block.read_only,
                        .release = rp_memory_release_context,
                        .context = memory};
  RP_TRY(rp_dl_make(&array, versioned, out, env));
  rp_memory_retain(memory);
  return RP_OK;
}

static rp_status export_tensor(rp_device_buffer *buffer, bool versioned, void *out, rp_error *err) {
  rp_env env = rp_client_env(buffer->device->client, err);
  RP_TRY(rp_device_buffer_pin(buffer, err));
  rp_status status = export_pinned(buffer, versioned, out, &env);
  rp_device_buffer_unpin(buffer);
  return status;
}

rp_status rp_device_buffer_to_dlpack(rp_device_buffer *buffer,
                                     struct DLManagedTensorVersioned **out, rp_error *err) {
  *out = NULL;
  return export_tensor(buffer, true, out, err);
}

rp_status rp_device_buffer_to_dlpack_legacy(rp_device_buffer *buffer, struct DLManagedTensor **out,
                                            rp_error *err) {
  *out = NULL;
  return export_tensor(buffer, false, out, err);
}
