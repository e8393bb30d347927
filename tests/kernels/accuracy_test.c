/* Holds transcendental functions to the bounds in docs/numerics.md over their whole range, against
 * the C library's long double, with denormals flushed and kept. RP_SWEEPS repeats it on other
 * arguments, and prints the worst errors. */
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "codec/base/buffer.h"
#include "tests/support/ops.h"

#define COUNT 8192

static long double logistic(long double x) { return 1 / (1 + expl(-x)); }
static long double reciprocal_root(long double x) { return 1 / sqrtl(x); }

static const struct {
  const char *op;
  long double (*unary)(long double), (*binary)(long double, long double);
  long double complex (*analytic)(long double complex);
  double ulps[2]; /* of f32 and of f64 */
} functions[] = {
    {"exponential", expl, NULL, cexpl, {1.1, 1.1}},
    {"exponential-minus-one", expm1l, NULL, NULL, {2, 2}},
    {"log", logl, NULL, clogl, {1, 1}},
    {"log-plus-one", log1pl, NULL, NULL, {1, 1}},
    {"tanh", tanhl, NULL, ctanhl, {3, 3}},
    {"logistic", logistic, NULL, NULL, {3, 3}},
    {"erf", erfl, NULL, NULL, {1.5, 2}},
    {"sine", sinl, NULL, csinl, {0.6, 1}},
    {"cosine", cosl, NULL, ccosl, {0.6, 1}},
    {"tan", tanl, NULL, ctanl, {0.6, 1}},
    {"power", NULL, powl, NULL, {0.6, 1}},
    {"sqrt", sqrtl, NULL, csqrtl, {0.5, 0.5}},
    {"rsqrt", reciprocal_root, NULL, NULL, {1.5, 1.5}},
    {"atan2", NULL, atan2l, NULL, {2, 2}},
    {"acos", acosl, NULL, NULL, {2, 2}},
    {"asin", asinl, NULL, NULL, {2, 2}},
    {"acosh", acoshl, NULL, NULL, {3, 3}},
    {"asinh", asinhl, NULL, NULL, {3, 3}},
    {"atanh", atanhl, NULL, NULL, {3, 3}},
    {"cosh", coshl, NULL, NULL, {3, 3}},
    {"sinh", sinhl, NULL, NULL, {3, 3}},
    {"cbrt", cbrtl, NULL, NULL, {2, 4}},
};
#define COMPLEX_ULPS(is_double) ((is_double) ? 8 : 1)

static uint64_t random_bits(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state ^ state >> 32;
}

static double uniform(void) { return (double)(int64_t)random_bits() * 0x1p-63; }

/* Any bit pattern, a number of moderate size, or one near 1 or a multiple of pi / 2. */
static double random_argument(bool is_double) {
  const uint64_t bits = random_bits();
  union {
    uint64_t bits;
    double f64;
    float f32;
  } any = {random_bits()};
  switch (bits % 8) {
  case 0:
  case 1: return is_double ? any.f64 : any.f32;
  case 2: return (is_double ? 750 : 110) * uniform();
  case 3: return 1 + ldexp(uniform(), -(int)(bits / 8 % 24));
  case 4: return M_PI_2 * round(ldexp(uniform(), (int)(bits / 8 % 24)));
  case 5: return ldexp(uniform(), -(int)(bits / 8 % 32));
  default: return 5 * uniform();
  }
}

static rp_literal *random_array(rp_type type, bool keeps_denormals) {
  const bool is_double = type == RP_TYPE_F64 || type == RP_TYPE_C128;
  const bool is_complex = rp_type_kind_of(type) == RP_KIND_COMPLEX;
  char shape[32];
  snprintf(shape, sizeof shape, "%s[%d]", rp_type_name(type), is_complex ? COUNT / 2 : COUNT);
  rp_literal *array = new_array(shape);
  for (int i = 0; i < COUNT; i++) {
    double x =
        is_complex ? ldexp(uniform(), (int)(random_bits() % 8) - 2) : random_argument(is_double);
    if (isnan(x)) x = NAN; /* the C library treats a signalling one apart */
    if (!keeps_denormals && fabs(x) < (is_double ? DBL_MIN : FLT_MIN)) x = 0;
    if (is_double)
      ((double *)rp_literal_mutable_data(array))[i] = x;
    else
      ((float *)rp_literal_mutable_data(array))[i] = (float)x;
  }
  return array;
}

static double real_error(rp_type type, double got, long double want, bool keeps_denormals) {
  const bool is_double = type == RP_TYPE_F64;
  const double rounded = is_double ? (double)want : (float)want;
  if (!isfinite(got) || !isfinite(rounded))
    return got == rounded || (isnan(got) && isnan(rounded)) ? 0 : INFINITY;
  if (!keeps_denormals && got == 0 && fabsl(want) < (is_double ? DBL_MIN : FLT_MIN) * 1.000001L)
    return 0;
  return (double)(fabsl(got - want) / ulp_of(type, want));
}

static double error_at(size_t f, rp_literal *const *in, const rp_literal *out, int64_t i,
                       bool keeps_denormals) {
  const rp_type type = rp_literal_shape(out)->type;
  const long double x = float_at(in[0], i);
  if (rp_type_kind_of(type) == RP_KIND_FLOAT)
    return real_error(type, float_at(out, i),
                      functions[f].unary ? functions[f].unary(x)
                                         : functions[f].binary(x, float_at(in[1], i)),
                      keeps_denormals);
  if (i % 2) return 0;
  const long double complex want = functions[f].analytic(x + I * float_at(in[0], i + 1));
  /* A logarithm near zero is only as good as the size of its argument. */
  const long double size = functions[f].analytic == clogl ? fmaxl(cabsl(want), 1) : cabsl(want);
  return (double)(cabsl(float_at(out, i) + I * float_at(out, i + 1) - want) / ulp_of(type, size));
}

static bool applies(size_t f, rp_type type) {
  return rp_type_kind_of(type) == RP_KIND_FLOAT || functions[f].analytic;
}

/* One result for each function; an argument stands in for one that does not apply. */
static void write_module(rp_buffer *text, const rp_literal *argument) {
  char shape[32];
  rp_shape_format(rp_literal_shape(argument), false, shape, sizeof shape);
  rp_buffer_format(text,
                   "HloModule sweep\nENTRY main {\na = %s parameter(0)\nb = %s parameter(1)\n",
                   shape, shape);
  for (size_t f = 0; f < RP_COUNT(functions); f++) {
    const bool runs = applies(f, rp_literal_shape(argument)->type);
    rp_buffer_format(text, "r%zu = %s %s(%s)\n", f, shape, runs ? functions[f].op : "copy",
                     runs && functions[f].binary ? "a, b" : "a");
  }
  rp_buffer_text(text, "ROOT all = (");
  for (size_t f = 0; f < RP_COUNT(functions); f++)
    rp_buffer_format(text, "%s%s", f ? ", " : "", shape);
  rp_buffer_text(text, ") tuple(");
  for (size_t f = 0; f < RP_COUNT(functions); f++)
    rp_buffer_format(text, "%sr%zu", f ? ", " : "", f);
  rp_buffer_text(text, ")\n}\n");
}

typedef struct {
  double error, argument;
} worst_case;

static void sweep_once(rp_type type, rp_client_options options, worst_case *worst) {
  const rp_env env = test_env();
  rp_buffer text = rp_buffer_make(&env);
  rp_literal *in[] = {random_array(type, options.keep_denormals),
                      random_array(type, options.keep_denormals)};
  write_module(&text, in[0]);
  rp_literal *results = run_hlo(options, text.data, in, 2);
  for (size_t f = 0; f < RP_COUNT(functions); f++)
    for (int64_t i = 0; i < COUNT && applies(f, type); i++) {
      const double error =
          error_at(f, in, rp_literal_element(results, f), i, options.keep_denormals);
      if (!(error <= worst[f].error))
        worst[f] = (worst_case){isnan(error) ? INFINITY : error, float_at(in[0], i)};
    }
  rp_literal_release(results);
  rp_literal_release(in[0]);
  rp_literal_release(in[1]);
  rp_buffer_free(&text);
}

static void errors_are_within_their_bounds(void **state) {
  const rp_type type = *(const rp_type *)*state;
  const bool is_double = type == RP_TYPE_F64 || type == RP_TYPE_C128;
  const char *sweeps = getenv("RP_SWEEPS");
  worst_case worst[RP_COUNT(functions)] = {0};
  for (long sweep = 0; sweep < (sweeps ? strtol(sweeps, NULL, 10) : 2); sweep++)
    for (EACH_BACKEND(backend))
      sweep_once(type, (rp_client_options){.backend = backend, .keep_denormals = sweep % 2}, worst);

  int failures = 0;
  for (size_t f = 0; f < RP_COUNT(functions); f++) {
    const double bound = rp_type_kind_of(type) == RP_KIND_FLOAT ? functions[f].ulps[is_double]
                                                                : COMPLEX_ULPS(is_double);
    failures += worst[f].error > bound;
    if (worst[f].error > bound || (sweeps && applies(f, type)))
      print_message("%s %s: %.3f ULPs at %a; the bound is %g\n", rp_type_name(type),
                    functions[f].op, worst[f].error, worst[f].argument, bound);
  }
  assert_int_equal(failures, 0);
}

int main(void) {
  rp_type types[] = {RP_TYPE_F32, RP_TYPE_F64, RP_TYPE_C64, RP_TYPE_C128};
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(errors_are_within_their_bounds, &types[0]),
      cmocka_unit_test_prestate(errors_are_within_their_bounds, &types[1]),
      cmocka_unit_test_prestate(errors_are_within_their_bounds, &types[2]),
      cmocka_unit_test_prestate(errors_are_within_their_bounds, &types[3]),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
