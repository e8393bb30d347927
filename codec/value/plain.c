/* Arrays for formats that have no layouts, bounds or tuples. */
#include "codec/value/copy.h"
#include "codec/value/literal.h"

rp_status rp_literal_plain_shape(const rp_literal *literal, const char *format, int64_t *dims,
                                 rp_shape *out, const rp_env *env) {
  const rp_shape *shape = rp_literal_shape(literal);
  if (!rp_is_array(shape))
    return rp_fail(env, RP_INVALID, "%s holds only arrays, and not the %s %s", format,
                   rp_type_name(shape->type), rp_shape_brief(shape).text);
  for (int d = 0; d < shape->count; d++) dims[d] = rp_literal_dimension(literal, d);
  *out = (rp_shape){.type = shape->type, .count = shape->count, .dims = dims};
  return RP_OK;
}

rp_status rp_literal_plain(const rp_literal *literal, const char *format, rp_literal **out,
                           const rp_env *env) {
  const rp_shape *shape = rp_literal_shape(literal);
  int64_t dims[RP_MAX_RANK], to_strides[RP_MAX_RANK], from_strides[RP_MAX_RANK];
  rp_shape plain;
  *out = NULL;
  RP_TRY(rp_literal_plain_shape(literal, format, dims, &plain, env));
  if (!shape->dynamic) return rp_literal_arrange(literal, NULL, out, env);

  rp_warn(env, "%s has no dynamic dimensions: %s is written as %s", format,
          rp_shape_brief(shape).text, rp_shape_brief(&plain).text);
  RP_TRY(rp_literal_allocate(&plain, out, env));
  rp_shape_byte_strides(&plain, to_strides);
  rp_shape_byte_strides(shape, from_strides);
  rp_copy_strided(rp_literal_mutable_data(*out), to_strides, rp_literal_data(literal), from_strides,
                  rp_dims(&plain), rp_type_size(plain.type));
  return RP_OK;
}
