/* Transforms, factors and solves of many sizes against their definitions, and stateful draws. */
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/direct.h"
#include "tests/support/ops.h"

static uint64_t seed;

static bool is_complex(const rp_literal *array) {
  return rp_type_kind_of(rp_literal_shape(array)->type) == RP_KIND_COMPLEX;
}

static double complex at(const rp_literal *array, int64_t i) {
  return is_complex(array) ? float_at(array, 2 * i) + float_at(array, 2 * i + 1) * I
                           : float_at(array, i);
}

static int64_t elements_of(const rp_literal *array) {
  return rp_shape_elements(rp_literal_shape(array));
}

/* Of f64 or c128, with parts between -1 and 1. */
static rp_literal *random_array(const char *type, int64_t batch, int64_t rows, int64_t columns) {
  char shape[80];
  snprintf(shape, sizeof shape, "%s[%d,%d,%d]", type, (int)batch, (int)rows, (int)columns);
  rp_literal *array = new_array(shape);
  double *parts = rp_literal_mutable_data(array);
  for (int64_t i = 0; i < elements_of(array) << is_complex(array); i++)
    parts[i] = (double)draw_below(&seed, 2001) / 1000 - 1;
  return array;
}

/* Runs one op on a, and on b if there is one. */
static rp_literal *apply(const char *result, const char *op, rp_literal *a, rp_literal *b) {
  char text[512];
  snprintf(text, sizeof text,
           "HloModule m\nENTRY e {\na = %s parameter(0)\nb = %s parameter(1)\nROOT r = %s %s\n}",
           rp_shape_brief(rp_literal_shape(a)).text,
           rp_shape_brief(rp_literal_shape(b ? b : a)).text, result, op);
  return run_hlo((rp_client_options){.backend = RP_BACKEND_INTERP, .threads = 3}, text,
                 (rp_literal *[]){a, b ? b : a}, 2);
}

static void assert_near(double complex got, double complex want, double tolerance) {
  if (!(cabs(got - want) <= tolerance))
    fail_msg("got (%.17g, %.17g), want (%.17g, %.17g)", creal(got), cimag(got), creal(want),
             cimag(want));
}

/* Term `index` of the spectrum over the last `rank` dimensions, whose last has `width` terms. */
static double complex spectrum_term(const rp_literal *signal, int rank, int64_t width,
                                    int64_t index) {
  const int64_t *dims = rp_literal_shape(signal)->dims;
  const int64_t term[] = {index / width / dims[1], index / width % dims[1], index % width};
  double complex sum = 0;
  for (int64_t i = 0; i < elements_of(signal); i++) {
    const int64_t place[] = {i / dims[2] / dims[1], i / dims[2] % dims[1], i % dims[2]};
    double turns = 0;
    bool counts = true;
    for (int d = 0; d < 3; d++) {
      turns += d < 3 - rank ? 0 : (double)(term[d] * place[d] % dims[d]) / (double)dims[d];
      counts = counts && (d >= 3 - rank || term[d] == place[d]);
    }
    if (counts) sum += at(signal, i) * cexp(-2 * M_PI * turns * I);
  }
  return sum;
}

static void check_transform(bool real, int rank, int batch, int rows, int length) {
  rp_literal *signal = random_array(real ? "f64" : "c128", batch, rows, length);
  int width = real ? length / 2 + 1 : length;
  char lengths[40], shape[80], op[120];
  snprintf(lengths, sizeof lengths, "%d,%d,%d", batch, rows, length);
  const char *listed = rank == 3 ? lengths : (rank == 2 ? strchr : strrchr)(lengths, ',') + 1;
  snprintf(shape, sizeof shape, "c128[%d,%d,%d]", batch, rows, width);
  snprintf(op, sizeof op, "fft(a), fft_type=%sFFT, fft_length={%s}", real ? "R" : "", listed);
  rp_literal *spectrum = apply(shape, op, signal, NULL);
  for (int64_t i = 0; i < elements_of(spectrum); i += 1 + elements_of(spectrum) / 12)
    assert_near(at(spectrum, i), spectrum_term(signal, rank, width, i),
                1e-13 * sqrt((double)elements_of(signal)));

  snprintf(op, sizeof op, "fft(a), fft_type=I%sFFT, fft_length={%s}", real ? "R" : "", listed);
  rp_literal *back = apply(rp_shape_brief(rp_literal_shape(signal)).text, op, spectrum, NULL);
  for (int64_t i = 0; i < elements_of(signal); i++) assert_near(at(back, i), at(signal, i), 1e-14);
  rp_literal_release(signal);
  rp_literal_release(spectrum);
  rp_literal_release(back);
}

static void transforms_of_any_length(void **state) {
  (void)state;
  for (int real = 0; real < 2; real++) {
    for (int length = 1; length <= 50; length++)
      check_transform(real, 1, 1, 1 + length % 11, length);
    check_transform(real, 1, 1, 1, 20011);
    check_transform(real, 1, 3, 7, 1680);
    check_transform(real, 2, 3, 13, 10);
    check_transform(real, 3, 6, 11, 9);
  }
}

static void add_to_diagonals(rp_literal *matrices, int64_t order, double amount) {
  double *parts = rp_literal_mutable_data(matrices);
  for (int64_t row = 0; row < elements_of(matrices) / order; row++) {
    int64_t i = (row * order + row % order) << is_complex(matrices);
    parts[i] += amount;
  }
}

static void factors_multiply_back(void **state) {
  (void)state;
  for (int variant = 0; variant < 4; variant++) {
    const int n = 37, lower = variant & 1;
    rp_literal *a = random_array(variant & 2 ? "c128" : "f64", 9, n, n);
    add_to_diagonals(a, n, 2 * n);
    rp_literal *f = apply(rp_shape_brief(rp_literal_shape(a)).text,
                          lower ? "cholesky(a), lower=true" : "cholesky(a), lower=false", a, NULL);
    for (int e = 0; e < elements_of(a); e++) {
      int start = e / (n * n) * n * n, i = e / n % n, j = e % n;
      double complex sum = 0;
      for (int k = 0; k < n; k++)
        sum += lower ? at(f, start + i * n + k) * conj(at(f, start + j * n + k))
                     : conj(at(f, start + k * n + i)) * at(f, start + k * n + j);
      if (lower ? i >= j : i <= j)
        assert_near(sum, i == j ? creal(at(a, e)) : at(a, e), 1e-12);
      else
        assert_near(at(f, e), 0, 0);
    }
    rp_literal_release(a);
    rp_literal_release(f);
  }
}

enum { ORDER = 11, SIDES = 70, LEFT = 1, LOWER = 2, UNIT = 4, COMPLEX = 8 };

/* Element (i, j) of matrix `batch`, once it is cut to its triangle and transposed or conjugated. */
static double complex triangle_at(const rp_literal *a, int flags, int op, int batch, int i, int j) {
  int row = op ? j : i, column = op ? i : j;
  if (row == column && flags & UNIT) return 1;
  if (flags & LOWER ? column > row : column < row) return 0;
  double complex value = at(a, (batch * ORDER + row) * ORDER + column);
  return op == 2 ? conj(value) : value;
}

static void check_solve(int flags, int op) {
  static const char *const truth[] = {"false", "true"}, *const ops[] = {"NO_TRANSPOSE", "TRANSPOSE",
                                                                        "ADJOINT"};
  const char *type = flags & COMPLEX ? "c128" : "f64";
  int rows = flags & LEFT ? ORDER : SIDES, columns = ORDER + SIDES - rows;
  rp_literal *a = random_array(type, 2, ORDER, ORDER), *b = random_array(type, 2, rows, columns);
  add_to_diagonals(a, ORDER, 2);
  char text[160];
  snprintf(text, sizeof text,
           "triangular-solve(a, b), left_side=%s, lower=%s, unit_diagonal=%s, transpose_a=%s",
           truth[!!(flags & LEFT)], truth[!!(flags & LOWER)], truth[!!(flags & UNIT)], ops[op]);
  rp_literal *x = apply(rp_shape_brief(rp_literal_shape(b)).text, text, a, b);
  for (int e = 0; e < elements_of(b); e++) {
    int batch = e / (rows * columns), i = e / columns % rows, j = e % columns;
    double complex sum = 0;
    for (int k = 0; k < ORDER; k++)
      sum += flags & LEFT ? triangle_at(a, flags, op, batch, i, k) * at(x, e + (k - i) * columns)
                          : at(x, e + k - j) * triangle_at(a, flags, op, batch, k, j);
    assert_near(sum, at(b, e), 1e-12);
  }
  rp_literal_release(a);
  rp_literal_release(b);
  rp_literal_release(x);
}

static void solutions_multiply_back(void **state) {
  (void)state;
  for (int variant = 0; variant < 48; variant++) check_solve(variant % 16, variant / 16);
}

/* Checks the mean and the deviation of 20,000 draws, and that all are from `least` to `most`. */
static void check_draws(const char *type, const char *distribution, double mean, double deviation,
                        double least, double most) {
  char text[400];
  snprintf(text, sizeof text,
           "HloModule m\nENTRY e {\na = %s[] constant(-3)\nb = %s[] constant(5)\n"
           "r = %s[20000] rng(a, b), distribution=rng_%s\nROOT wide = f64[20000] convert(r)\n}",
           type, type, type, distribution);
  for (EACH_BACKEND(backend)) {
    rp_literal *draws = run_hlo((rp_client_options){.backend = backend}, text, NULL, 0);
    double sum = 0, squares = 0;
    for (int i = 0; i < 20000; i++) {
      double x = float_at(draws, i);
      assert_true(x >= least && x <= most);
      sum += x;
      squares += (x - mean) * (x - mean);
    }
    assert_near(sum / 20000, mean, 0.03 * deviation);
    assert_near(sqrt(squares / 20000), deviation, 0.03 * deviation);
    rp_literal_release(draws);
  }
}

static void stateful_draws(void **state) {
  (void)state;
  check_draws("bf16", "uniform", 1, 8 / sqrt(12), -3, 4.99);
  check_draws("s8", "uniform", 0.5, sqrt(63.0 / 12), -3, 4);
  check_draws("f32", "normal", -3, 5, -33, 27);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(transforms_of_any_length), cmocka_unit_test(factors_multiply_back),
      cmocka_unit_test(solutions_multiply_back), cmocka_unit_test(stateful_draws)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
