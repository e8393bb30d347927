#include "tests/support/ops.h"

#include <math.h>
#include <stdlib.h>

#include "codec/base/buffer.h"
#include "codec/value/minifloat.h"
#include "codec/value/shape.h"

#define FORMAT_ROW(id, name, exponent_bits, mantissa_bits, bias, family)                           \
  [RP_TYPE_##id] = {exponent_bits, mantissa_bits, bias, RP_MINIFLOAT_##family},
static const rp_minifloat formats[RP_TYPE_END] = {
    RP_MINIFLOATS(FORMAT_ROW)[RP_TYPE_F32] = {8, 23, 127, RP_MINIFLOAT_IEEE},
    [RP_TYPE_C64] = {8, 23, 127, RP_MINIFLOAT_IEEE},
    [RP_TYPE_F64] = {11, 52, 1023, RP_MINIFLOAT_IEEE},
    [RP_TYPE_C128] = {11, 52, 1023, RP_MINIFLOAT_IEEE}};

double float_at(const rp_literal *array, int64_t i) {
  const rp_type type = rp_literal_shape(array)->type;
  const void *data = rp_literal_data(array);
  if (formats[type].mantissa_bits == 52) return ((const double *)data)[i];
  if (formats[type].mantissa_bits == 23) return ((const float *)data)[i];
  return rp_minifloat_decode(formats[type], rp_type_size(type) == 2 ? ((const uint16_t *)data)[i]
                                                                    : ((const uint8_t *)data)[i]);
}

long double ulp_of(rp_type type, long double x) {
  return ldexpl(1, RP_MAX(ilogbl(x), 1 - formats[type].bias) - formats[type].mantissa_bits);
}

static bool floats_match(const rp_literal *got, const rp_literal *want, int64_t i, int ulps) {
  const rp_type type = rp_literal_shape(want)->type;
  const double x = float_at(got, i), y = float_at(want, i);
  if (isnan(x) || isnan(y)) return isnan(x) && isnan(y);
  if (ulps == 0) return x == y && !signbit(x) == !signbit(y);
  if (isinf(x) || isinf(y)) return x == y;
  const double other = rp_type_kind_of(type) == RP_KIND_COMPLEX ? float_at(want, i ^ 1) : 0;
  return fabs(x - y) <= ulps * ulp_of(type, fmax(fabs(y), isfinite(other) ? fabs(other) : 0));
}

static bool literals_match(const rp_literal *got, const rp_literal *want, int ulps) {
  const rp_shape *shape = rp_literal_shape(want);
  const rp_type_kind kind = rp_type_kind_of(shape->type);
  bool match = rp_shape_compatible(rp_literal_shape(got), shape);
  for (int k = 0; match && shape->type == RP_TYPE_TUPLE && k < shape->count; k++)
    match = literals_match(rp_literal_element(got, k), rp_literal_element(want, k), ulps);
  if (!match || kind == RP_KIND_NONE) return match;
  if (kind != RP_KIND_FLOAT && kind != RP_KIND_COMPLEX) return rp_literal_equal(got, want);
  for (int64_t i = 0; match && i < rp_shape_elements(shape) << (kind == RP_KIND_COMPLEX); i++)
    match = floats_match(got, want, i, ulps);
  return match;
}

static rp_literal *row_major(rp_literal *literal) {
  rp_literal *result;
  assert_ok(rp_literal_relayout(literal, NULL, NULL, &result, &test_error));
  rp_literal_release(literal);
  return result;
}

rp_literal *run_hlo(rp_client_options options, const char *text, rp_literal *const *arguments,
                    size_t count) {
  rp_client *client;
  rp_module *module;
  rp_literal *result;
  options.struct_size = sizeof options;
  assert_ok(rp_module_parse(text_bytes(text), NULL, &module, &test_error));
  assert_ok(rp_client_create(&options, NULL, &client, &test_error));
  assert_ok(rp_client_run(client, module, arguments, count, NULL, &result, &test_error));
  rp_module_release(module);
  rp_client_free(client);
  return row_major(result);
}

rp_literal *new_array(const char *shape) {
  char name[16] = {0}, *next = strchr(shape, '[');
  int64_t dims[RP_MAX_RANK];
  memcpy(name, shape, (size_t)(next - shape));
  rp_shape parsed = {.type = rp_type_from_name(name), .dims = dims};
  while (*next != ']' && next[1] != ']') dims[parsed.count++] = strtoll(next + 1, &next, 10);
  rp_literal *array;
  assert_ok(rp_literal_create(&parsed, NULL, &array, &test_error));
  return array;
}

/* A table, as one module whose entry calls a computation for each row. */
typedef struct {
  rp_buffer computations, entry, results;
  rp_literal **arguments, **expected;
  size_t argument_count;
} table;

static rp_literal *parse_literal(const char *text) {
  rp_literal *literal;
  if (rp_literal_parse(text_bytes(text), NULL, &literal, &test_error) != RP_OK)
    fail_msg("%s: %s", text, test_error.message);
  return literal;
}

static void add_shape(rp_buffer *out, const rp_literal *literal) {
  char text[1024];
  rp_shape_format(rp_literal_shape(literal), true, text, sizeof text);
  rp_buffer_text(out, text);
}

static void add_parameter(rp_buffer *out, const rp_literal *value, size_t number) {
  rp_buffer_text(out, " = ");
  add_shape(out, value);
  rp_buffer_format(out, " parameter(%zu)\n", number);
}

static void add_row(table *t, const op_case *row, size_t index) {
  const size_t first = t->argument_count;
  rp_buffer_format(&t->computations, "row%zu {\n", index);
  for (size_t k = 0; k < OP_CASE_ARGUMENTS && row->arguments[k]; k++) {
    const rp_literal *value = t->arguments[t->argument_count++] = parse_literal(row->arguments[k]);
    rp_buffer_format(&t->computations, "%c", (int)('a' + k));
    add_parameter(&t->computations, value, k);
    rp_buffer_format(&t->entry, "p%zu", first + k);
    add_parameter(&t->entry, value, first + k);
  }
  rp_literal *expected = parse_literal(row->expected);
  if (!strstr(row->hlo, " = ")) {
    rp_buffer_text(&t->computations, "result = ");
    add_shape(&t->computations, expected);
  }
  rp_buffer_format(&t->computations, " %s\n}\n", row->hlo);

  rp_buffer_format(&t->entry, "r%zu = ", index);
  add_shape(&t->entry, expected);
  rp_buffer_text(&t->entry, " call(");
  for (size_t k = first; k < t->argument_count; k++)
    rp_buffer_format(&t->entry, "%sp%zu", k > first ? ", " : "", k);
  rp_buffer_format(&t->entry, "), to_apply=row%zu\n", index);
  if (index) rp_buffer_text(&t->results, ", ");
  add_shape(&t->results, expected);
  t->expected[index] = row_major(expected);
}

static void report_mismatch(rp_backend backend, const op_case *row, const rp_literal *got) {
  const rp_env env = test_env();
  rp_buffer text = rp_buffer_make(&env);
  assert_ok(rp_literal_print(got, rp_buffer_as_sink(&text), NULL, &test_error));
  print_error("%s: %s\n  of   %s\n", rp_backend_name(backend), row->hlo,
              row->arguments[0] ? row->arguments[0] : "nothing");
  print_error("  got  %s\n", text.data);
  print_error("  want %s\n", row->expected);
  rp_buffer_free(&text);
}

void check_op_cases(const char *regions, const op_case *cases, size_t count) {
  const rp_env env = test_env();
  table t = {rp_buffer_make(&env),
             rp_buffer_make(&env),
             rp_buffer_make(&env),
             calloc(count * OP_CASE_ARGUMENTS, sizeof(rp_literal *)),
             calloc(count, sizeof(rp_literal *)),
             0};
  rp_buffer *text = &t.computations;
  rp_buffer_format(text, "HloModule table\n%s\n", regions);
  for (size_t i = 0; i < count; i++) add_row(&t, &cases[i], i);
  rp_buffer_format(text, "ENTRY main {\n%sROOT all = (%s) tuple(r0", t.entry.data, t.results.data);
  for (size_t i = 1; i < count; i++) rp_buffer_format(text, ", r%zu", i);
  rp_buffer_text(text, ")\n}\n");

  int failures = 0;
  for (EACH_BACKEND(backend)) {
    rp_literal *results =
        run_hlo((rp_client_options){.backend = backend}, text->data, t.arguments, t.argument_count);
    for (size_t i = 0; i < count; i++) {
      if (literals_match(rp_literal_element(results, i), t.expected[i], cases[i].ulps)) continue;
      report_mismatch(backend, &cases[i], rp_literal_element(results, i));
      failures++;
    }
    rp_literal_release(results);
  }
  for (size_t i = 0; i < t.argument_count; i++) rp_literal_release(t.arguments[i]);
  for (size_t i = 0; i < count; i++) rp_literal_release(t.expected[i]);
  free(t.arguments);
  free(t.expected);
  rp_buffer_free(&t.computations);
  rp_buffer_free(&t.entry);
  rp_buffer_free(&t.results);
  assert_int_equal(failures, 0);
}
