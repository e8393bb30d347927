#include "codec/proto/shape_proto.h"

#include <inttypes.h>

#define UNBOUNDED INT64_MIN /* the size of a dynamic dimension that has no bound */

static void warn_of_dropped(const Xla__LayoutProto *layout, const rp_env *env) {
  const char *name = layout->physical_shape           ? "physical_shape"
                     : layout->n_split_configs        ? "split_configs"
                     : layout->index_primitive_type   ? "index_primitive_type"
                     : layout->pointer_primitive_type ? "pointer_primitive_type"
                     : layout->base.n_unknown_fields  ? "unknown fields"
                                                      : NULL;
  if (name) rp_warn(env, "dropped from a layout: %s", name);
}

static rp_status read_tile(const Xla__TileProto *proto, rp_arena *arena, rp_ints *out,
                           const rp_env *env) {
  for (size_t i = 0; i < proto->n_dimensions; i++)
    if (proto->dimensions[i] < 0 && proto->dimensions[i] != RP_TILE_COMBINED)
      return rp_fail(env, RP_INVALID, "a tile has the size %" PRId64, proto->dimensions[i]);
  out->count = (int)proto->n_dimensions;
  out->at = rp_arena_copy(arena, proto->dimensions, proto->n_dimensions, sizeof(int64_t));
  return RP_OK;
}

static rp_status read_details(const Xla__LayoutProto *layout, rp_arena *arena, rp_shape *out,
                              const rp_env *env) {
  int64_t padding = layout->tail_padding_alignment_in_elements;
  rp_layout_details details = {
      .tile_count = (int)layout->n_tiles,
      .element_size_in_bits = layout->element_size_in_bits,
      .memory_space = layout->memory_space,
      .tail_padding = padding == 1 ? 0 : padding,
      .metadata_prefix_bytes = layout->dynamic_shape_metadata_prefix_bytes,
  };
  int64_t any = details.element_size_in_bits | details.memory_space | details.tail_padding |
                details.metadata_prefix_bytes;
  if (any < 0) return rp_fail(env, RP_INVALID, "a layout has a negative size or memory space");
  if (!any && !details.tile_count) return RP_OK;
  rp_ints *tiles = RP_NEW(arena, rp_ints, details.tile_count);
  for (int i = 0; i < details.tile_count; i++)
    RP_TRY(read_tile(layout->tiles[i], arena, &tiles[i], env));
  details.tiles = tiles;
  out->details = rp_arena_copy(arena, &details, 1, sizeof details);
  return RP_OK;
}

static rp_status read_layout(const Xla__LayoutProto *layout, rp_arena *arena, rp_shape *out,
                             const rp_env *env) {
  if (layout->n_minor_to_major != (size_t)out->count)
    return rp_fail(env, RP_INVALID, "the layout has %zu dimensions, and the shape %d",
                   layout->n_minor_to_major, out->count);
  for (size_t i = 0; i < layout->n_dim_level_types; i++)
    if (layout->dim_level_types[i] != XLA__DIM_LEVEL_TYPE__DIM_DENSE)
      return rp_fail(env, RP_UNSUPPORTED, "sparse layouts are not supported");
  warn_of_dropped(layout, env);
  out->minor_to_major =
      rp_arena_copy(arena, layout->minor_to_major, layout->n_minor_to_major, sizeof(int64_t));
  return read_details(layout, arena, out, env);
}

static rp_status read_array(const Xla__ShapeProto *proto, rp_arena *arena, rp_shape *out,
                            const rp_env *env) {
  size_t rank = proto->n_dimensions, flags = proto->n_is_dynamic_dimension;
  out->count = (int32_t)rank;
  if (rank > RP_MAX_RANK || !rp_type_size(out->type)) return rp_shape_check(out, env->error);
  if (flags && flags != rank)
    return rp_fail(env, RP_INVALID, "is_dynamic_dimension has %zu entries for %zu dimensions",
                   flags, rank);
  for (size_t d = 0; d < flags; d++) {
    if (!proto->is_dynamic_dimension[d]) continue;
    if (proto->dimensions[d] == UNBOUNDED)
      return rp_fail(env, RP_UNSUPPORTED, "dimension %zu is dynamic with no bound", d);
    out->dynamic |= (uint64_t)1 << d;
  }
  out->dims = rp_arena_copy(arena, proto->dimensions, rank, sizeof(int64_t));
  return proto->layout ? read_layout(proto->layout, arena, out, env) : RP_OK;
}

static rp_status read_shape(const Xla__ShapeProto *proto, int depth, rp_arena *arena, rp_shape *out,
                            const rp_env *env) {
  *out = (rp_shape){.type = (rp_type)proto->element_type};
  if (proto->element_type == XLA__PRIMITIVE_TYPE__OPAQUE_TYPE)
    return rp_fail(env, RP_UNSUPPORTED, "opaque shapes are not supported");
  if (proto->element_type == XLA__PRIMITIVE_TYPE__BUFFER)
    return rp_fail(env, RP_UNSUPPORTED, "buffer shapes are not supported");
  if (out->type == RP_TYPE_INVALID) return rp_fail(env, RP_INVALID, "a shape has no element type");
  if (proto->base.n_unknown_fields) rp_warn(env, "dropped from a shape: unknown fields");
  if (out->type != RP_TYPE_TUPLE && proto->n_tuple_shapes)
    return rp_fail(env, RP_INVALID, "a shape that is no tuple has tuple_shapes");
  if (rp_is_array(out)) return read_array(proto, arena, out, env);
  if (proto->n_dimensions)
    return rp_fail(env, RP_INVALID, "a %s has dimensions", rp_type_name(out->type));
  if (out->type == RP_TYPE_TOKEN) return RP_OK;

  if (depth == RP_MAX_DEPTH) return rp_fail_tuple_depth(env->error);
  rp_shape *elements = RP_NEW(arena, rp_shape, proto->n_tuple_shapes);
  out->count = (int32_t)proto->n_tuple_shapes;
  out->elements = elements;
  for (int i = 0; i < out->count; i++) {
    rp_status status = read_shape(proto->tuple_shapes[i], depth + 1, arena, &elements[i], env);
    if (status == RP_INVALID) return rp_context(env, status, "tuple element %d", i);
    RP_TRY(status);
  }
  return RP_OK;
}

typedef struct {
  const Xla__ShapeProto *proto;
  rp_arena *arena;
  rp_shape *out;
  const rp_env *env;
} reading;

static rp_status read_guarded(void *context) {
  reading *job = context;
  RP_TRY(read_shape(job->proto, 0, job->arena, job->out, job->env));
  return rp_shape_check(job->out, job->env->error);
}

rp_status rp_shape_from_proto(const Xla__ShapeProto *proto, rp_arena *arena, rp_shape *out,
                              const rp_env *env) {
  rp_status status =
      proto ? rp_arena_guard(arena, read_guarded, &(reading){proto, arena, out, env}, env)
            : rp_fail(env, RP_INVALID, "the shape is missing");
  if (status != RP_OK) *out = (rp_shape){0};
  return status;
}

rp_status rp_shape_from_wire(rp_bytes bytes, rp_arena *arena, rp_shape *out, const rp_env *env) {
  rp_arena scratch = rp_arena_make(env);
  Xla__ShapeProto *proto;
  rp_status status = rp_proto_unpack(&xla__shape_proto__descriptor, bytes, &scratch, &proto, env);
  if (status == RP_OK) status = rp_shape_from_proto(proto, arena, out, env);
  rp_arena_free(&scratch);
  return status;
}

static bool write_details(const rp_layout_details *details, rp_arena *arena,
                          Xla__LayoutProto *layout) {
  layout->element_size_in_bits = details->element_size_in_bits;
  layout->memory_space = details->memory_space;
  layout->tail_padding_alignment_in_elements = RP_MAX(details->tail_padding, 1);
  layout->dynamic_shape_metadata_prefix_bytes = details->metadata_prefix_bytes;
  layout->n_tiles = (size_t)details->tile_count;
  layout->tiles = RP_NEW(arena, Xla__TileProto *, details->tile_count);
  if (!layout->tiles) return false;
  for (int i = 0; i < details->tile_count; i++) {
    Xla__TileProto *tile = layout->tiles[i] = rp_proto_new(arena, &xla__tile_proto__descriptor);
    if (!tile) return false;
    tile->n_dimensions = (size_t)details->tiles[i].count;
    tile->dimensions = (int64_t *)details->tiles[i].at;
  }
  return true;
}

static bool write_array(const rp_shape *shape, rp_arena *arena, Xla__ShapeProto *proto) {
  size_t rank = (size_t)shape->count;
  Xla__LayoutProto *layout = proto->layout = rp_proto_new(arena, &xla__layout_proto__descriptor);
  if (!layout) return false;
  proto->n_dimensions = proto->n_is_dynamic_dimension = layout->n_minor_to_major = rank;
  proto->dimensions = (int64_t *)shape->dims;
  proto->is_dynamic_dimension = RP_NEW(arena, protobuf_c_boolean, rank);
  layout->minor_to_major = RP_NEW(arena, int64_t, rank);
  if (!proto->is_dynamic_dimension || !layout->minor_to_major) return false;
  for (int i = 0; i < shape->count; i++) {
    proto->is_dynamic_dimension[i] = shape->dynamic >> i & 1;
    layout->minor_to_major[i] = rp_shape_minor(shape, i);
  }
  layout->tail_padding_alignment_in_elements = 1;
  return !shape->details || write_details(shape->details, arena, layout);
}

Xla__ShapeProto *rp_shape_to_proto(const rp_shape *shape, rp_arena *arena) {
  Xla__ShapeProto *proto = rp_proto_new(arena, &xla__shape_proto__descriptor);
  if (!proto) return NULL;
  proto->element_type = (Xla__PrimitiveType)shape->type;
  if (rp_is_array(shape)) return write_array(shape, arena, proto) ? proto : NULL;
  proto->n_tuple_shapes = (size_t)shape->count;
  proto->tuple_shapes = RP_NEW(arena, Xla__ShapeProto *, shape->count);
  if (!proto->tuple_shapes) return NULL;
  for (int i = 0; i < shape->count; i++) {
    proto->tuple_shapes[i] = rp_shape_to_proto(&shape->elements[i], arena);
    if (!proto->tuple_shapes[i]) return NULL;
  }
  return proto;
}

rp_status rp_shape_to_wire(const rp_shape *shape, rp_buffer *out, const rp_env *env) {
  rp_arena scratch = rp_arena_make(env);
  Xla__ShapeProto *proto = rp_shape_to_proto(shape, &scratch);
  rp_status status = proto ? rp_proto_pack(&proto->base, out, env) : rp_fail_memory(env);
  rp_arena_free(&scratch);
  return status;
}
