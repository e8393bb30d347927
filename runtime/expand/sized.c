#include "runtime/expand/sized.h"

static rp_shape without_sizes(rp_arena *arena, const rp_shape *shape, bool packed) {
  if (!rp_shape_is_dynamic(shape)) return *shape;
  rp_shape fixed = *shape;
  if (shape->type == RP_TYPE_TUPLE) {
    rp_shape *elements = RP_NEW(arena, rp_shape, shape->count);
    for (int i = 0; i < shape->count; i++)
      elements[i] = without_sizes(arena, &shape->elements[i], packed);
    fixed.elements = elements;
    return fixed;
  }
  fixed.dynamic = 0;
  fixed.details = NULL;
  if (!packed) return fixed;
  int64_t *rank = RP_NEW(arena, int64_t, 1);
  *rank = shape->count;
  rp_shape pair[] = {fixed, {.type = RP_TYPE_S32, .count = 1, .dims = rank}};
  return (rp_shape){
      .type = RP_TYPE_TUPLE, .count = 2, .elements = rp_arena_copy(arena, pair, 2, sizeof *pair)};
}

rp_shape rp_static_shape(rp_arena *arena, const rp_shape *shape) {
  return without_sizes(arena, shape, false);
}

rp_shape rp_packed_shape(rp_arena *arena, const rp_shape *shape) {
  return without_sizes(arena, shape, true);
}

rp_sized rp_sized_of(rp_emitter *e, rp_instr *data) {
  int rank = rp_is_array(&data->shape) ? data->shape.count : 0;
  return (rp_sized){.data = data, .sizes = RP_NEW(rp_emit_arena(e), rp_instr *, rank)};
}

rp_sized rp_sized_element(rp_emitter *e, rp_sized tuple, int index) {
  return tuple.elements ? tuple.elements[index]
                        : rp_sized_of(e, rp_emit_element(e, tuple.data, index));
}

rp_instr *rp_size_constant(rp_emitter *e, int64_t size) {
  return rp_emit_integer(e, RP_TYPE_S64, size);
}

rp_instr *rp_sized_extent(rp_emitter *e, rp_sized array, int64_t dimension) {
  return array.sizes[dimension] ? array.sizes[dimension]
                                : rp_size_constant(e, array.data->shape.dims[dimension]);
}

rp_instr *rp_size_within(rp_emitter *e, rp_instr *size, int64_t bound) {
  rp_instr *wide = rp_emit_convert(e, size, RP_TYPE_S64), *zero = rp_size_constant(e, 0);
  return RP_EMIT(e, CLAMP, zero, wide, rp_size_constant(e, bound));
}

rp_instr **rp_zero_starts(rp_emitter *e, int first, int rank) {
  rp_instr **operands = RP_NEW(rp_emit_arena(e), rp_instr *, first + rank);
  rp_instr *zero = rp_size_constant(e, 0);
  for (int d = 0; d < rank; d++) operands[first + d] = zero;
  return operands;
}

rp_instr *rp_sized_pack(rp_emitter *e, rp_sized value, const rp_shape *shape) {
  if (!value.elements && !rp_shape_is_dynamic(shape)) return value.data;
  rp_instr **parts = RP_NEW(rp_emit_arena(e), rp_instr *, shape->count);
  if (shape->type == RP_TYPE_TUPLE) {
    for (int i = 0; i < shape->count; i++)
      parts[i] = rp_sized_pack(e, rp_sized_element(e, value, i), &shape->elements[i]);
    return rp_emit_tuple(e, parts, shape->count);
  }
  for (int d = 0; d < shape->count; d++) {
    rp_instr *size = shape->dynamic >> d & 1 ? rp_sized_extent(e, value, d)
                                             : rp_size_constant(e, shape->dims[d]);
    parts[d] = rp_emit_reshape(e, rp_emit_convert(e, size, RP_TYPE_S32), RP_LIST_OF(1));
  }
  rp_instr *sizes = rp_emit(e, &(rp_instr){.op = RP_OP_CONCATENATE,
                                           .operands = parts,
                                           .operand_count = shape->count,
                                           .dimensions = RP_LIST_OF(0)});
  return RP_EMIT(e, TUPLE, value.data, sizes);
}

rp_sized rp_sized_unpack(rp_emitter *e, rp_instr *packed, const rp_shape *shape) {
  if (!rp_shape_is_dynamic(shape)) return rp_sized_of(e, packed);
  if (shape->type == RP_TYPE_TUPLE) {
    rp_sized *elements = RP_NEW(rp_emit_arena(e), rp_sized, shape->count);
    for (int i = 0; i < shape->count; i++)
      elements[i] = rp_sized_unpack(e, rp_emit_element(e, packed, i), &shape->elements[i]);
    return (rp_sized){.elements = elements};
  }
  rp_sized array = rp_sized_of(e, rp_emit_element(e, packed, 0));
  rp_instr *sizes = rp_emit_element(e, packed, 1);
  for (int d = 0; d < shape->count; d++)
    if (shape->dynamic >> d & 1)
      array.sizes[d] = rp_size_within(e, rp_emit_item(e, sizes, d), shape->dims[d]);
  return array;
}

rp_sized rp_sized_conform(rp_emitter *e, rp_sized value, const rp_shape *shape) {
  if (!value.elements) {
    rp_shape fixed = rp_static_shape(rp_emit_arena(e), shape);
    rp_sized kept = rp_sized_of(e, rp_as_declared(e, value.data, &fixed));
    for (int d = 0; rp_is_array(shape) && d < shape->count; d++)
      if (shape->dynamic >> d & 1) kept.sizes[d] = value.sizes[d];
    return kept;
  }
  rp_sized tuple = {.elements = RP_NEW(rp_emit_arena(e), rp_sized, shape->count)};
  for (int i = 0; i < shape->count; i++)
    tuple.elements[i] = rp_sized_conform(e, value.elements[i], &shape->elements[i]);
  return rp_shape_is_dynamic(shape) ? tuple : rp_sized_of(e, rp_sized_pack(e, tuple, shape));
}

rp_instr *rp_size_dilated(rp_emitter *e, rp_instr *size, int64_t dilation) {
  if (dilation == 1) return size;
  rp_instr *spread = RP_EMIT(e, MULTIPLY, size, rp_size_constant(e, dilation));
  rp_instr *span = RP_EMIT(e, SUBTRACT, spread, rp_size_constant(e, dilation - 1));
  return RP_EMIT(e, MAXIMUM, span, rp_size_constant(e, 0));
}

rp_instr *rp_sized_mask(rp_emitter *e, rp_sized array, uint64_t dimensions) {
  rp_ints dims = rp_dims(&array.data->shape);
  rp_instr *mask = NULL;
  for (int d = 0; d < dims.count; d++) {
    if (!array.sizes[d] || !(dimensions >> d & 1)) continue;
    rp_instr *position = rp_emit_iota(e, RP_TYPE_S64, RP_LIST_OF(dims.at[d]), 0);
    rp_instr *real = rp_emit_broadcast(e, rp_emit_compare(e, RP_LT, position, array.sizes[d]), dims,
                                       RP_LIST_OF(d));
    mask = mask ? RP_EMIT(e, AND, mask, real) : real;
  }
  return mask;
}

rp_instr *rp_sized_fill(rp_emitter *e, rp_sized array, uint64_t dimensions, rp_instr *scalar) {
  rp_instr *mask = rp_sized_mask(e, array, dimensions);
  if (!mask) return array.data;
  return RP_EMIT(e, SELECT, mask, array.data, rp_emit_convert(e, scalar, array.data->shape.type));
}

rp_sized rp_site_results(rp_site *site, rp_instr *results, rp_instr **sizes) {
  const rp_shape *shape = &site->old->shape;
  if (shape->type != RP_TYPE_TUPLE) return (rp_sized){.data = results, .sizes = sizes};
  rp_sized *elements = RP_NEW(rp_emit_arena(site->e), rp_sized, shape->count);
  for (int i = 0; i < shape->count; i++)
    elements[i] = (rp_sized){.data = rp_emit_element(site->e, results, i), .sizes = sizes};
  return (rp_sized){.elements = elements};
}

rp_sized rp_site_emit(rp_site *site, rp_instr **sizes) {
  return rp_site_results(site, rp_emit_verbatim(site->e, &site->model), sizes);
}

rp_instr **rp_site_sizes(rp_site *site) {
  const rp_shape *shape = &site->old->shape;
  int rank = shape->type == RP_TYPE_TUPLE ? shape->elements[0].count : shape->count;
  return RP_NEW(rp_emit_arena(site->e), rp_instr *, rank);
}

rp_instr **rp_site_shared_sizes(rp_site *site, int first, int count) {
  int rank = site->operands[first].data->shape.count;
  rp_instr **sizes = RP_NEW(rp_emit_arena(site->e), rp_instr *, rank);
  for (int i = first; i < first + count; i++)
    for (int d = 0; d < rank; d++)
      if (!sizes[d]) sizes[d] = site->operands[i].sizes[d];
  return sizes;
}
