#include "random.h"

#include <math.h>

#include "heap.h"
#include "values.h"

/* SplitMix64. */
static uint64_t next_bits(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

static double next_real(uint64_t *state) {
  return ((double)(next_bits(state) >> 12) + 0.5) * 0x1p-51 - 1;
}

static void fill(rp_literal *array, uint64_t *state) {
  const rp_shape *shape = rp_literal_shape(array);
  rp_type_kind kind = rp_type_kind_of(shape->type);
  void *data = rp_literal_mutable_data(array);
  for (int64_t i = 0, count = rp_shape_elements(shape); i < count; i++) {
    double real = next_real(state), imag = kind == RP_KIND_COMPLEX ? next_real(state) : 0;
    if (kind == RP_KIND_PRED) real = real > 0;
    if (kind == RP_KIND_SIGNED || kind == RP_KIND_UNSIGNED) real = 8 * fabs(real);
    if (shape->type == RP_TYPE_F8E8M0FNU) real = fabs(real); /* it has no sign */
    rp_element_set(shape->type, data, i, real, imag);
  }
}

static rp_status generate(const rp_shape *shape, uint64_t *state, const rp_options *opts,
                          rp_literal **out, rp_error *err) {
  if (shape->type != RP_TYPE_TUPLE) {
    rp_shape row_major = *shape;
    row_major.minor_to_major = NULL;
    CLI_TRY(rp_literal_create(&row_major, opts, out, err));
    fill(*out, state);
    return RP_OK;
  }
  cli_literals elements = {0};
  rp_status status = RP_OK;
  for (int32_t i = 0; i < shape->count && status == RP_OK; i++) {
    CLI_PUSH(elements, NULL);
    status = generate(&shape->elements[i], state, opts, &elements.at[i], err);
  }
  if (status == RP_OK) status = rp_literal_tuple(elements.at, elements.count, opts, out, err);
  cli_literals_free(&elements);
  return status;
}

rp_status cli_random_literal(const rp_shape *shape, uint64_t seed, uint64_t parameter,
                             const rp_options *opts, rp_literal **out, rp_error *err) {
  uint64_t mixed = next_bits(&seed) ^ parameter, state = next_bits(&mixed);
  return generate(shape, &state, opts, out, err);
}
