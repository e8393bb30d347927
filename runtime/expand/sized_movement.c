/* Sizes through the elementwise ops, and the ops that move elements. */
#include "runtime/expand/sized.h"

/* Where two sizes meet, one of 1 is broadcast to the other, and else the lesser holds. */
static rp_instr *meet(rp_emitter *e, rp_instr *a, rp_instr *b) {
  rp_instr *lesser = RP_EMIT(e, MINIMUM, a, b), *greater = RP_EMIT(e, MAXIMUM, a, b);
  return RP_EMIT(e, SELECT, rp_emit_compare(e, RP_EQ, lesser, rp_size_constant(e, 1)), greater,
                 lesser);
}

static rp_instr *repeat_if_single(rp_emitter *e, rp_instr *x, int dimension, rp_instr *size) {
  rp_ints dims = rp_dims(&x->shape);
  if (dims.at[dimension] < 2 || rp_shape_elements(&x->shape) == 0) return x;
  rp_instr *first = rp_emit_take(e, x, dimension, rp_size_constant(e, 0));
  rp_instr *repeated =
      rp_emit_broadcast(e, first, dims, rp_emit_sequence(e, 0, dims.count, dimension));
  return RP_EMIT(e, SELECT, rp_emit_compare(e, RP_EQ, size, rp_size_constant(e, 1)), repeated, x);
}

static rp_instr *size_at(const rp_site *site, int operand, int dimension) {
  const rp_sized *value = &site->operands[operand];
  return dimension < value->data->shape.count ? value->sizes[dimension] : NULL;
}

rp_sized rp_sized_elementwise(rp_site *site) {
  rp_instr **sizes = rp_site_sizes(site), **operands = site->model.operands;
  for (int d = 0; d < site->old->shape.count; d++) {
    bool differ = false;
    for (int i = 0; i < site->old->operand_count; i++) {
      rp_instr *size = size_at(site, i, d);
      if (!size || size == sizes[d]) continue;
      differ = sizes[d] != NULL;
      sizes[d] = differ ? meet(site->e, sizes[d], size) : size;
    }
    for (int i = 0; differ && i < site->old->operand_count; i++)
      if (size_at(site, i, d))
        operands[i] = repeat_if_single(site->e, operands[i], d, size_at(site, i, d));
  }
  return rp_site_emit(site, sizes);
}

/* For ops whose result starts with the dimensions of operand 0, if they have one. */
rp_sized rp_sized_leading(rp_site *site) {
  rp_instr **sizes = rp_site_sizes(site);
  for (int d = 0; site->old->operand_count && d < site->old->shape.count; d++)
    sizes[d] = size_at(site, 0, d);
  return rp_site_emit(site, sizes);
}

rp_sized rp_sized_broadcast(rp_site *site) {
  rp_instr **sizes = rp_site_sizes(site);
  rp_ints dimensions = site->old->dimensions;
  for (int d = 0; d < dimensions.count; d++) sizes[dimensions.at[d]] = site->operands[0].sizes[d];
  return rp_site_emit(site, sizes);
}

rp_sized rp_sized_transpose(rp_site *site) {
  rp_instr **sizes = rp_site_sizes(site);
  rp_ints dimensions = site->old->dimensions;
  for (int d = 0; d < dimensions.count; d++) sizes[d] = site->operands[0].sizes[dimensions.at[d]];
  return rp_site_emit(site, sizes);
}

/* Reversing at the bounds puts the padding first, so the elements then move back over it. */
rp_sized rp_sized_reverse(rp_site *site) {
  rp_emitter *e = site->e;
  rp_sized result = rp_site_emit(site, site->operands[0].sizes);
  for (int i = 0; rp_shape_elements(&site->old->shape) && i < site->old->dimensions.count; i++) {
    int d = (int)site->old->dimensions.at[i];
    if (!result.sizes[d]) continue;
    int64_t bound = site->old->shape.dims[d];
    rp_instr *padding = RP_EMIT(e, SUBTRACT, rp_size_constant(e, bound), result.sizes[d]);
    rp_instr *from = RP_EMIT(e, ADD, rp_emit_iota(e, RP_TYPE_S64, RP_LIST_OF(bound), 0), padding);
    result.data = rp_emit_take(e, result.data, d, from);
  }
  return result;
}

rp_sized rp_sized_slice(rp_site *site) {
  rp_emitter *e = site->e;
  rp_instr **sizes = rp_site_shared_sizes(site, 0, 1);
  for (int d = 0; d < site->old->shape.count; d++) {
    rp_slice_dim slice = site->old->attr.slice.at[d];
    if (!sizes[d] || (slice.start == 0 && slice.stride == 1 &&
                      slice.limit == site->operands[0].data->shape.dims[d]))
      continue;
    rp_instr *rounded =
        RP_EMIT(e, ADD, sizes[d], rp_size_constant(e, slice.stride - 1 - slice.start));
    rp_instr *taken = RP_EMIT(e, DIVIDE, rounded, rp_size_constant(e, slice.stride));
    sizes[d] = rp_size_within(e, taken, site->old->shape.dims[d]);
  }
  return rp_site_emit(site, sizes);
}

rp_sized rp_sized_pad(rp_site *site) {
  rp_emitter *e = site->e;
  rp_instr **sizes = rp_site_shared_sizes(site, 0, 1);
  site->model.operands[0] = rp_sized_fill(e, site->operands[0], UINT64_MAX, site->operands[1].data);
  for (int d = 0; d < site->old->shape.count; d++) {
    rp_pad_dim pad = site->old->attr.pad.at[d];
    if (!sizes[d] || (!pad.low && !pad.high && !pad.interior)) continue;
    rp_instr *padded = RP_EMIT(e, ADD, rp_size_dilated(e, sizes[d], pad.interior + 1),
                               rp_size_constant(e, pad.low + pad.high));
    sizes[d] = rp_size_within(e, padded, site->old->shape.dims[d]);
  }
  return rp_site_emit(site, sizes);
}

static rp_instr *write_at(rp_emitter *e, rp_instr **operands, rp_instr *array, rp_instr *update) {
  operands[0] = array;
  operands[1] = update;
  return rp_emit(e, &(rp_instr){.op = RP_OP_DYNAMIC_UPDATE_SLICE,
                                .operands = operands,
                                .operand_count = 2 + array->shape.count});
}

/* Each operand is written again where the real elements before it end. */
rp_sized rp_sized_concatenate(rp_site *site) {
  rp_emitter *e = site->e;
  int64_t along = site->old->dimensions.at[0];
  rp_sized result = rp_site_emit(site, rp_site_shared_sizes(site, 0, site->old->operand_count));
  if (!result.sizes[along]) return result;
  rp_instr **operands = rp_zero_starts(e, 2, site->old->shape.count), **end = &operands[2 + along];
  bool shifted = false;
  for (int i = 0; i < site->old->operand_count; i++) {
    if (shifted) result.data = write_at(e, operands, result.data, site->operands[i].data);
    shifted |= site->operands[i].sizes[along] != NULL;
    *end = RP_EMIT(e, ADD, *end, rp_sized_extent(e, site->operands[i], along));
  }
  result.sizes[along] = *end;
  return result;
}

rp_sized rp_sized_dynamic_slice(rp_site *site) {
  rp_instr **sizes = rp_site_shared_sizes(site, 0, 1);
  for (int d = 0; d < site->old->shape.count; d++)
    if (site->old->shape.dims[d] != site->operands[0].data->shape.dims[d]) sizes[d] = NULL;
  return rp_site_emit(site, sizes);
}

/* Writes an update without its padding along `partial`. The array first grows by the update's
 * bounds, so that it is the real sizes that clamp the start. */
static rp_instr *write_real_part(rp_site *site, uint64_t partial) {
  rp_emitter *e = site->e;
  rp_sized array = site->operands[0], update = site->operands[1];
  const rp_shape *shape = &array.data->shape, *window = &update.data->shape;
  rp_pad_dim *room = RP_NEW(rp_emit_arena(e), rp_pad_dim, shape->count);
  rp_instr **operands = rp_zero_starts(e, 2, shape->count);
  for (int d = 0; d < shape->count; d++) {
    rp_instr *start = rp_size_within(e, site->operands[2 + d].data, shape->dims[d]);
    if (partial >> d & 1) {
      rp_instr *extent = rp_sized_extent(e, array, d);
      start = RP_EMIT(e, MINIMUM, start, RP_EMIT(e, SUBTRACT, extent, update.sizes[d]));
      room[d].high = window->dims[d];
    }
    operands[2 + d] = start;
  }
  rp_instr *grown = operands[1] =
      rp_emit(e, &(rp_instr){.op = RP_OP_PAD,
                             RP_OPERANDS(array.data, rp_emit_integer(e, shape->type, 0)),
                             .attr.pad = {room, shape->count}});
  rp_instr *old = rp_emit(e, &(rp_instr){.op = RP_OP_DYNAMIC_SLICE,
                                         .operands = operands + 1,
                                         .operand_count = 1 + shape->count,
                                         .attr.slice_sizes = rp_dims(window)});
  rp_instr *merged = RP_EMIT(e, SELECT, rp_sized_mask(e, update, partial), update.data, old);
  rp_instr *result = write_at(e, operands, grown, merged);
  for (int d = 0; d < shape->count; d++)
    if (partial >> d & 1) result = rp_emit_range(e, result, d, 0, shape->dims[d]);
  return result;
}

/* An update that spans a whole dimension brings its size along, as when a list gets an item. */
rp_sized rp_sized_update_slice(rp_site *site) {
  rp_sized update = site->operands[1];
  rp_instr **sizes = rp_site_shared_sizes(site, 0, 1);
  uint64_t partial = 0;
  for (int d = 0; d < site->old->shape.count; d++) {
    if (!update.sizes[d]) continue;
    if (update.data->shape.dims[d] == site->old->shape.dims[d] && site->old->shape.dynamic >> d & 1)
      sizes[d] = update.sizes[d];
    else
      partial |= (uint64_t)1 << d;
  }
  return partial ? rp_site_results(site, write_real_part(site, partial), sizes)
                 : rp_site_emit(site, sizes);
}
