/* The emitted expression of every elementwise op on every type compiles with just the headers that
 * it asks for, and gives what the library's kernel gives on random bits. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/select/scalar.h"
#include "runtime/select/select.h"
#include "tests/support/ops.h"

#define TYPE_ROW(id, value, name, kind, bits) RP_TYPE_##id,
static const rp_type types[] = {RP_ELEMENT_TYPES(TYPE_ROW)};

typedef struct {
  rp_instr instr, operands[3], *pointers[3];
} example;

static example examples[4096];
static int example_count;

static void add_example(rp_op op, rp_type from, rp_type to, rp_attributes attr) {
  example *e = &examples[example_count];
  e->instr = (rp_instr){op, .shape = {.type = to}, .operands = e->pointers,
                        .operand_count = rp_op_operand_count(op), .attr = attr};
  for (int k = 0; k < 3; k++) {
    e->operands[k].shape.type = from;
    e->pointers[k] = &e->operands[k];
  }
  if (op == RP_OP_SELECT) e->operands[0].shape.type = RP_TYPE_PRED;
  if (op == RP_OP_STOCHASTIC_CONVERT) {
    char name[16];
    snprintf(name, sizeof name, "u%d", rp_type_bits(from));
    if (!(e->operands[1].shape.type = rp_type_from_name(name))) return;
  }
  example_count += rp_scalar_is_defined(&e->instr);
  assert_true(example_count < (int)RP_COUNT(examples));
}

static bool result_may_be(rp_op op, rp_type from, rp_type to) {
  const bool is_complex = rp_type_kind_of(from) == RP_KIND_COMPLEX;
  switch (op) {
  case RP_OP_CONVERT:
  case RP_OP_STOCHASTIC_CONVERT: return true;
  /* An 8-bit NaN loses its payload in a variable, and not every byte is a pred. */
  case RP_OP_BITCAST_CONVERT:
    return from != RP_TYPE_PRED && to != RP_TYPE_PRED &&
           (rp_type_kind_of(from) != RP_KIND_FLOAT || rp_type_bits(from) != 8);
  case RP_OP_COMPARE:
  case RP_OP_IS_FINITE: return to == RP_TYPE_PRED;
  case RP_OP_COMPLEX: return rp_type_bits(to) == 2 * rp_type_bits(from);
  case RP_OP_ABS:
  case RP_OP_IMAG:
  case RP_OP_REAL:
    return to == (!is_complex ? from : from == RP_TYPE_C64 ? RP_TYPE_F32 : RP_TYPE_F64);
  default: return to == from;
  }
}

static void add_examples(rp_op op, rp_type from, rp_type to) {
  if (op == RP_OP_COMPARE)
    for (int kind = 0; kind < 12; kind++)
      add_example(
          op, from, to,
          (rp_attributes){.compare = {kind / 2, kind % 2 ? RP_ORDER_TOTAL : RP_ORDER_DEFAULT}});
  else
    add_example(op, from, to, (rp_attributes){.reduce_precision = {4, 2}});
}

static void write_function(rp_buffer *out, int index) {
  static const char *const names[] = {"a", "b", "c"};
  const rp_instr *instr = &examples[index].instr;
  rp_buffer_format(out, "void f%d(void **p, int i) {\n", index);
  for (int k = 0; k < instr->operand_count; k++) {
    const rp_type type = instr->operands[k]->shape.type;
    rp_buffer_format(out, "%s %s = rp_load_%s(((%s *)p[%d])[i]);\n", rp_compute_c_type(type),
                     names[k], rp_type_name(type), rp_storage_c_type(type), k);
  }
  rp_buffer_format(out, "((%s *)p[%d])[i] = rp_store_%s(", rp_storage_c_type(instr->shape.type),
                   instr->operand_count, rp_type_name(instr->shape.type));
  rp_scalar_expression(out, instr, names);
  rp_buffer_text(out, ");\n}\n");
}

/* Builds the examples that ask for exactly these headers, without inlining, which is slow. */
static void *build_examples(unsigned headers) {
  const rp_env env = test_env();
  rp_buffer text = rp_buffer_make(&env);
  for (int bit = 0; rp_scalar_header_path(bit); bit++)
    if (headers >> bit & 1)
      rp_buffer_format(&text, "#include \"%s\"\n", rp_scalar_header_path(bit));
  for (int i = 0; i < example_count; i++)
    if (rp_scalar_headers(&examples[i].instr) == headers) write_function(&text, i);
  FILE *compiler = popen("cc -std=c11 -Wall -Wextra -Werror -Dalways_inline=unused -shared -fPIC "
                         "-I'" RP_SOURCE_DIR "' -o '" RP_BINARY_DIR "/expressions.so' -xc - -lm",
                         "w");
  assert_non_null(compiler);
  fputs(text.data, compiler);
  assert_int_equal(pclose(compiler), 0);
  rp_buffer_free(&text);
  void *library = dlopen(RP_BINARY_DIR "/expressions.so", RTLD_NOW);
  assert_non_null(library);
  remove(RP_BINARY_DIR "/expressions.so");
  return library;
}

static rp_literal *random_lanes(rp_type type) {
  static uint64_t state = 3;
  char shape[32];
  snprintf(shape, sizeof shape, "%s[%d]", rp_type_name(type), RP_LANES);
  rp_literal *lanes = new_array(shape);
  uint8_t *bytes = rp_literal_mutable_data(lanes);
  const int bits = type == RP_TYPE_PRED ? 1 : RP_MIN(rp_type_bits(type), 8);
  for (size_t i = 0; i < RP_LANES * rp_type_size(type); i++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    bytes[i] = state >> 62 ? (uint8_t)(state >> 40 & ((1u << bits) - 1)) : 0;
  }
  return lanes;
}

/* Floats may differ by fused multiply-adds, which a complex op can cancel down to. */
static bool lanes_agree(const rp_literal *a, const rp_literal *b) {
  const rp_type type = rp_literal_shape(a)->type;
  const int is_complex = rp_type_kind_of(type) == RP_KIND_COMPLEX;
  if (rp_type_kind_of(type) != RP_KIND_FLOAT && !is_complex) return rp_literal_equal(a, b);
  int differing = 0;
  for (int i = 0; i < RP_LANES << is_complex; i++) {
    const double x = float_at(a, i), y = float_at(b, i);
    const long double allowed = rp_type_bits(type) < 32 ? 0 : 4 * ulp_of(type, x);
    differing += !(x == y || (isnan(x) && isnan(y)) || (isfinite(x) && fabs(x - y) <= allowed));
  }
  return differing <= (is_complex ? RP_LANES / 8 : 0);
}

static void compare_example(int index, void *library, const rp_selector *selector) {
  const rp_instr *instr = &examples[index].instr;
  const int result = instr->operand_count;
  rp_literal *arrays[4], *emitted = random_lanes(instr->shape.type);
  void *buffers[4];
  for (int k = 0; k <= result; k++) {
    arrays[k] = random_lanes((k < result ? instr->operands[k] : instr)->shape.type);
    buffers[k] = rp_literal_mutable_data(arrays[k]);
  }
  rp_kernel kernel;
  assert_ok(rp_select_kernel(instr, selector, &kernel));
  rp_elementwise_lanes(kernel.params, RP_LANES, 0, buffers);

  char name[16];
  snprintf(name, sizeof name, "f%d", index);
  void (*function)(void **, int) = (void (*)(void **, int))dlsym(library, name);
  buffers[result] = rp_literal_mutable_data(emitted);
  for (int i = 0; i < RP_LANES; i++) function(buffers, i);
  if (!lanes_agree(arrays[result], emitted))
    fail_msg("%s from %s to %s", rp_op_name(instr->op),
             rp_type_name(instr->operands[0]->shape.type), rp_type_name(instr->shape.type));
  for (int k = 0; k <= result; k++) rp_literal_release(arrays[k]);
  rp_literal_release(emitted);
}

static void expressions_agree_with_kernels(void **state) {
  (void)state;
  for (rp_op op = RP_OP_UNKNOWN + 1; op < RP_OP_END; op++)
    for (size_t pair = 0; pair < RP_COUNT(types) * RP_COUNT(types); pair++) {
      const rp_type from = types[pair / RP_COUNT(types)], to = types[pair % RP_COUNT(types)];
      if ((rp_op_is_elementwise(op) || op == RP_OP_BITCAST_CONVERT) && result_may_be(op, from, to))
        add_examples(op, from, to);
    }
  assert_true(example_count > 2000);

  const rp_env env = test_env();
  rp_arena arena = rp_arena_make(&env);
  const rp_selector selector = {.arena = &arena, .env = &env};
  bool done[RP_COUNT(examples)] = {0};
  for (int first = 0; first < example_count; first++) {
    if (done[first]) continue;
    const unsigned headers = rp_scalar_headers(&examples[first].instr);
    void *library = build_examples(headers);
    for (int i = first; i < example_count; i++) {
      if (rp_scalar_headers(&examples[i].instr) != headers) continue;
      compare_example(i, library, &selector);
      done[i] = true;
    }
    dlclose(library);
  }
  rp_arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(expressions_agree_with_kernels)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
