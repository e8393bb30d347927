#include "codec/value/copy.h"

#include <stdlib.h>
#include <string.h>

enum { TILE = 32 }; /* the side of a square that is transposed while it is in cache */

typedef struct {
  int64_t count, to, from; /* and the two strides */
} axis;

/* Drops axes of one element, puts the destination's fastest first, and joins those that run on. */
static int simplify(axis *axes, const int64_t *to_strides, const int64_t *from_strides,
                    rp_ints dims) {
  int count = 0;
  for (int d = 0; d < dims.count; d++) {
    if (dims.at[d] == 1) continue;
    int at = count++;
    for (; at > 0 && llabs(axes[at - 1].to) > llabs(to_strides[d]); at--) axes[at] = axes[at - 1];
    axes[at] = (axis){dims.at[d], to_strides[d], from_strides[d]};
  }
  int joined = 0;
  for (int i = 0; i < count; i++) {
    axis *last = joined ? &axes[joined - 1] : NULL;
    if (last && axes[i].to == last->to * last->count && axes[i].from == last->from * last->count)
      last->count *= axes[i].count;
    else
      axes[joined++] = axes[i];
  }
  return joined;
}

static inline void copy_tiles(char *to, const char *from, axis inner, axis outer, size_t size) {
  for (int64_t top = 0; top < outer.count; top += TILE)
    for (int64_t left = 0; left < inner.count; left += TILE)
      for (int64_t j = top; j < RP_MIN(top + TILE, outer.count); j++)
        for (int64_t i = left; i < RP_MIN(left + TILE, inner.count); i++)
          memcpy(to + j * outer.to + i * inner.to, from + j * outer.from + i * inner.from, size);
}

static void copy_plane(char *to, const char *from, axis inner, axis outer, size_t size) {
  switch (size) { /* a constant size turns each memcpy into one move */
  case 1: copy_tiles(to, from, inner, outer, 1); break;
  case 2: copy_tiles(to, from, inner, outer, 2); break;
  case 4: copy_tiles(to, from, inner, outer, 4); break;
  case 8: copy_tiles(to, from, inner, outer, 8); break;
  case 16: copy_tiles(to, from, inner, outer, 16); break;
  default: copy_tiles(to, from, inner, outer, size);
  }
}

static void copy_axes(char *to, const char *from, const axis *axes, int count, size_t size) {
  if (count == 2) {
    copy_plane(to, from, axes[0], axes[1], size);
    return;
  }
  axis slowest = axes[count - 1];
  for (int64_t i = 0; i < slowest.count; i++)
    copy_axes(to + i * slowest.to, from + i * slowest.from, axes, count - 1, size);
}

void rp_copy_strided(void *to, const int64_t *to_strides, const void *from,
                     const int64_t *from_strides, rp_ints dims, size_t size) {
  if (rp_ints_find(dims, 0) >= 0) return;
  axis room[RP_MAX_RANK + 2], *axes = room;
  int count = simplify(axes, to_strides, from_strides, dims);
  if (count && axes->to == (int64_t)size && axes->from == (int64_t)size) {
    size *= (size_t)axes->count; /* a run that is dense on both sides is one large element */
    axes++;
    count--;
  }
  /* The innermost plane spans the fastest axis of each side. */
  for (int i = 2; i < count; i++) {
    if (llabs(axes[i].from) >= llabs(axes[1].from)) continue;
    axis faster = axes[i];
    axes[i] = axes[1];
    axes[1] = faster;
  }
  while (count < 2) axes[count++] = (axis){1, 0, 0};
  copy_axes(to, from, axes, count, size);
}

void rp_copy_array(void *to, const rp_shape *to_shape, const void *from,
                   const rp_shape *from_shape) {
  int64_t to_strides[RP_MAX_RANK], from_strides[RP_MAX_RANK];
  rp_shape_byte_strides(to_shape, to_strides);
  rp_shape_byte_strides(from_shape, from_strides);
  rp_copy_strided(to, to_strides, from, from_strides, rp_dims(to_shape),
                  rp_type_size(to_shape->type));
}

bool rp_layout_from_strides(rp_ints dims, const int64_t *strides, int64_t unit,
                            int64_t *minor_to_major) {
  for (int i = 0; i < dims.count; i++) minor_to_major[i] = dims.count - 1 - i;
  if (rp_ints_find(dims, 0) >= 0) return true;
  /* The stride of an axis of one element means nothing, so such axes keep their places. */
  for (int i = 0; i < dims.count; i++) {
    if (dims.at[minor_to_major[i]] == 1) continue;
    int found = i;
    while (found < dims.count &&
           (dims.at[minor_to_major[found]] == 1 || strides[minor_to_major[found]] != unit))
      found++;
    if (found == dims.count) return false;
    int64_t dimension = minor_to_major[found];
    minor_to_major[found] = minor_to_major[i];
    minor_to_major[i] = dimension;
    unit *= dims.at[dimension];
  }
  return true;
}
