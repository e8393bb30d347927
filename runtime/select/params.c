#include "runtime/select/params.h"

#include <string.h>

/* Returns the constants, grown to at least `size` bytes. */
static char *grow(const rp_selector *selector, rp_kernel *kernel, size_t size) {
  if (size <= kernel->params_size) return (char *)kernel->params;
  char *grown = rp_arena_alloc(selector->arena, size, 1);
  if (kernel->params) memcpy(grown, kernel->params, kernel->params_size);
  kernel->params = grown;
  kernel->params_size = size;
  return grown;
}

rp_part rp_params_add(const rp_selector *selector, rp_kernel *kernel, size_t struct_size,
                      const void *items, int64_t count, size_t item_size) {
  const size_t at = RP_MAX(struct_size, kernel->params_size), bytes = (size_t)count * item_size;
  if (bytes) memcpy(grow(selector, kernel, at + (bytes + 7) / 8 * 8) + at, items, bytes);
  return (rp_part){(int64_t)at, count};
}

rp_status rp_params_finish(const rp_selector *selector, rp_kernel *kernel, const void *params,
                           size_t size, rp_kernel_fn *run, const char *name) {
  memcpy(grow(selector, kernel, size), params, size);
  kernel->run = run;
  kernel->name = name;
  return RP_OK;
}

uint64_t rp_scratch_size(int64_t count, int64_t size) {
  const int64_t too_large = (int64_t)1 << 52;
  int64_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > too_large) bytes = too_large;
  return (uint64_t)(bytes + 63) / 64 * 64;
}

void rp_row_major_strides(const rp_shape *shape, int64_t unit, int64_t *strides) {
  int64_t stride = rp_shape_elements(shape) ? unit : 0;
  for (int d = shape->count - 1; d >= 0; d--) {
    strides[d] = stride;
    stride *= shape->dims[d];
  }
}

int64_t rp_dims_product(const rp_shape *shape, int first, int end) {
  int64_t product = 1;
  for (int d = first; d < end; d++) product *= shape->dims[d];
  return product;
}

void rp_axes_add(rp_axes *axes, int64_t size, int64_t from, int64_t to) {
  if (size == 1) return;
  rp_axis *last = axes->count ? &axes->at[axes->count - 1] : NULL;
  if (last && last->from == size * from && last->to == size * to)
    *last = (rp_axis){last->size * size, from, to};
  else
    axes->at[axes->count++] = (rp_axis){size, from, to};
}
