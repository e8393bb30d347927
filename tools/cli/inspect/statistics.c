#include "statistics.h"

#include <math.h>

/* Whether the element at `place` in memory lies within the array's present sizes. */
static bool is_present(const rp_literal *array, int64_t place) {
  const rp_shape *shape = rp_literal_shape(array);
  for (int32_t i = 0; i < shape->count; i++) {
    int dimension = shape->minor_to_major ? (int)shape->minor_to_major[i] : shape->count - 1 - i;
    if (place % shape->dims[dimension] >= rp_literal_dimension(array, dimension)) return false;
    place /= shape->dims[dimension];
  }
  return true;
}

cli_statistics cli_statistics_of(const rp_literal *array) {
  const rp_shape *shape = rp_literal_shape(array);
  const void *data = rp_literal_data(array);
  bool is_complex = rp_type_kind_of(shape->type) == RP_KIND_COMPLEX;
  cli_statistics s = {.min = INFINITY, .max = -INFINITY};
  /* Wide enough that squares of doubles do not overflow. Sums are about the first value, so that a
   * small spread around a large mean is not lost. */
  long double first = 0, sum = 0, squares = 0;
  for (int64_t i = 0, count = rp_shape_elements(shape); i < count; i++) {
    if (shape->dynamic && !is_present(array, i)) continue;
    double value = rp_element_real(shape->type, data, i);
    if (is_complex) value = hypot(value, rp_element_imag(shape->type, data, i));
    s.count++;
    s.zeros += value == 0;
    s.nans += isnan(value) != 0;
    s.infinities += isinf(value) != 0;
    if (!isfinite(value)) continue;
    if (!s.finite++) first = value;
    if (value < s.min) s.min = value;
    if (value > s.max) s.max = value;
    sum += value - first;
    squares += (value - first) * (value - first);
  }
  if (!s.finite) return s;
  long double offset = sum / s.finite;
  s.mean = (double)(first + offset);
  s.deviation = (double)sqrtl(fmaxl(0, squares / s.finite - offset * offset));
  return s;
}
