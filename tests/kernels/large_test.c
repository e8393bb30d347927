/* Arrays large enough for tiles, groups, batches of lanes and tasks, against plain loops. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/ops.h"

/* `chain` composes two maps t -> m t + k on 16 bits, each packed as m << 16 | k. It is associative
 * and not commutative, so it shows any element that is folded out of order. */
static const char regions[] =
    "HloModule large\n"
    "add { x = u32[] parameter(0) y = u32[] parameter(1) r = u32[] add(x, y) }\n"
    "chain { x = u32[] parameter(0) y = u32[] parameter(1) half = u32[] constant(16)\n"
    " low = u32[] constant(65535) high = u32[] not(low) m = u32[] shift-right-logical(y, half)\n"
    " xm = u32[] and(x, high) rm = u32[] multiply(xm, m) xk = u32[] multiply(x, m)\n"
    " k = u32[] add(xk, y) rk = u32[] and(k, low) r = u32[] or(rm, rk) }\n"
    "fadd { x = f32[] parameter(0) y = f32[] parameter(1) r = f32[] add(x, y) }\n"
    "key { x = u32[] parameter(0) y = u32[] parameter(1) mask = u32[] constant(4026597375)\n"
    " u = u32[] and(x, mask) v = u32[] and(y, mask) r = pred[] compare(u, v), direction=LT }\n"
    "opaque { x = u32[] parameter(0) y = u32[] parameter(1) mask = u32[] constant(4026597375)\n"
    " u = u32[] and(x, mask) v = u32[] and(y, mask) p = pred[] compare(u, v), direction=GE\n"
    " r = pred[] not(p) }\n"
    "fickle { x = u32[] parameter(0) y = u32[] parameter(1) z = u32[] multiply(x, y)\n"
    " r = pred[] compare(z, y), direction=LT }\n";
#define KEY_MASK 4026597375u
#define CHAIN_IDENTITY 65536u

static uint32_t add(uint32_t x, uint32_t y) { return x + y; }
static uint32_t chain(uint32_t x, uint32_t y) {
  return (x & 0xffff0000) * (y >> 16) | ((x * (y >> 16) + y) & 0xffff);
}

static const struct {
  const char *name;
  uint32_t (*apply)(uint32_t, uint32_t);
  uint32_t init;
} folds[] = {{"add", add, 0}, {"chain", chain, CHAIN_IDENTITY}};

/* The checks of one test gather here, and run as one module. Each has the argument `a`. */
enum { ELEMENTS = 300000, MAX_CHECKS = 64 };
static struct {
  rp_literal *argument;
  const uint32_t *x;
  char text[32768];
  int count;
  uint32_t *expected[MAX_CHECKS];
  int64_t sizes[MAX_CHECKS];
  bool any_order[MAX_CHECKS];
} checks;

#define APPEND(...)                                                                                \
  snprintf(checks.text + strlen(checks.text), sizeof checks.text - strlen(checks.text), __VA_ARGS__)

static int start_checks(void **state) {
  (void)state;
  memset(&checks, 0, sizeof checks);
  APPEND("u32[%d]", ELEMENTS);
  checks.argument = new_array(checks.text);
  uint32_t *x = rp_literal_mutable_data(checks.argument);
  uint64_t random = 7;
  for (int i = 0; i < ELEMENTS; i++) {
    random = random * 6364136223846793005 + 1442695040888963407;
    x[i] = (uint32_t)(random >> 32) | CHAIN_IDENTITY; /* odd factors lose nothing */
  }
  checks.x = x;
  checks.text[0] = 0;
  APPEND("%sENTRY main {\na = u32[%d] parameter(0)\n", regions, ELEMENTS);
  APPEND("init0 = u32[] constant(0)\ninit1 = u32[] constant(%u)\n", CHAIN_IDENTITY);
  return 0;
}

static int end_checks(void **state) {
  (void)state;
  rp_literal_release(checks.argument);
  for (int k = 0; k < checks.count; k++) free(checks.expected[k]);
  return 0;
}

typedef struct {
  int outer, length, inner;
} box;

static int64_t at(box b, int64_t o, int64_t l, int64_t i) {
  return (o * b.length + l) * b.inner + i;
}

#define FOR_BOX(b, o, l, i)                                                                        \
  for (int o = 0; o < (b).outer; o++)                                                              \
    for (int l = 0; l < (b).length; l++)                                                           \
      for (int i = 0; i < (b).inner; i++)

/* Starts check N: xN is the start of `a` in that shape, and the caller appends yN, of `size`
 * elements, and fills in what this returns. */
static uint32_t *add_check(box b, int64_t size, uint32_t initial) {
  const int n = checks.count++, count = b.outer * b.length * b.inner;
  APPEND("s%d = u32[%d] slice(a), slice={[0:%d]}\n", n, count, count);
  APPEND("x%d = u32[%d,%d,%d] reshape(s%d)\n", n, b.outer, b.length, b.inner, n);
  checks.sizes[n] = size;
  checks.expected[n] = malloc((size_t)size * sizeof(uint32_t));
  for (int64_t i = 0; i < size; i++) checks.expected[n][i] = initial;
  return checks.expected[n];
}

static int compare_words(const void *a, const void *b) {
  return (*(const uint32_t *)a > *(const uint32_t *)b) -
         (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void run_checks(void) {
  for (int k = 0; k < checks.count; k++)
    APPEND("r%d = u32[%d] reshape(y%d)\n", k, (int)checks.sizes[k], k);
  for (int k = 0; k < checks.count; k++)
    APPEND("%su32[%d]", k ? ", " : "ROOT all = (", (int)checks.sizes[k]);
  for (int k = 0; k < checks.count; k++) APPEND("%sr%d", k ? ", " : ") tuple(", k);
  APPEND(")\n}\n");
  for (EACH_BACKEND(backend)) {
    rp_literal *out = run_hlo((rp_client_options){.backend = backend, .threads = 3}, checks.text,
                              &checks.argument, 1);
    for (int k = 0; k < checks.count; k++) {
      const size_t size = (size_t)checks.sizes[k] * sizeof(uint32_t);
      uint32_t *got = memcpy(malloc(size), rp_literal_data(rp_literal_element(out, k)), size);
      if (checks.any_order[k]) qsort(got, (size_t)checks.sizes[k], sizeof *got, compare_words);
      if (memcmp(got, checks.expected[k], size) != 0)
        fail_msg("%s: y%d is wrong in\n%s", rp_backend_name(backend), k, checks.text);
      free(got);
    }
    rp_literal_release(out);
  }
}

static const box boxes[] = {{1, 150001, 1}, {700, 101, 1}, {37, 1100, 3}, {3, 70, 700}};

static void reductions_keep_the_order(void **state) {
  (void)state;
  for (int f = 0; f < 2; f++)
    for (const box *b = boxes; b < boxes + RP_COUNT(boxes); b++) {
      int n = checks.count;
      uint32_t *y = add_check(*b, b->outer * b->inner, folds[f].init);
      FOR_BOX(*b, o, l, i)
      y[o * b->inner + i] = folds[f].apply(y[o * b->inner + i], checks.x[at(*b, o, l, i)]);
      APPEND("y%d = u32[%d,%d] reduce(x%d, init%d), dimensions={1}, to_apply=%s\n", n, b->outer,
             b->inner, n, f, folds[f].name);
      n = checks.count;
      y = add_check(*b, b->length, 0);
      FOR_BOX(*b, o, l, i) y[l] += checks.x[at(*b, o, l, i)];
      APPEND("y%d = u32[%d] reduce(x%d, init0), dimensions={0,2}, to_apply=add\n", n, b->length, n);
    }
  run_checks();
}

static void add_running_total(box b, int f, bool reversed) {
  const int n = checks.count, reach = b.length - 1;
  uint32_t *y = add_check(b, b.outer * b.length * b.inner, 0);
  FOR_BOX(b, o, l, i) {
    const int64_t here = at(b, o, reversed ? reach - l : l, i);
    y[here] = l == 0     ? checks.x[here]
              : reversed ? folds[f].apply(checks.x[here], y[here + b.inner])
                         : folds[f].apply(y[here - b.inner], checks.x[here]);
  }
  APPEND("y%d = u32[%d,%d,%d] reduce-window(x%d, init%d), window={size=1x%dx1 pad=0_0x%d_%dx0_0}, "
         "to_apply=%s\n",
         n, b.outer, b.length, b.inner, n, f, b.length, reversed ? 0 : reach, reversed ? reach : 0,
         folds[f].name);
}

/* Windows of 2x3 with strides of 1x2, padded by one at the start of the middle axis. */
static void add_pooling(box b, int f) {
  const box pooled = {b.outer - 1, b.length / 2, b.inner};
  const int n = checks.count;
  uint32_t *y = add_check(b, pooled.outer * pooled.length * pooled.inner, folds[f].init);
  FOR_BOX(pooled, o, l, i)
  for (int tap = 0; tap < 6; tap++)
    if (l || tap % 3)
      y[at(pooled, o, l, i)] = folds[f].apply(y[at(pooled, o, l, i)],
                                              checks.x[at(b, o + tap / 3, 2 * l - 1 + tap % 3, i)]);
  APPEND("y%d = u32[%d,%d,%d] reduce-window(x%d, init%d), window={size=2x3x1 stride=1x2x1 "
         "pad=0_0x1_0x0_0}, to_apply=%s\n",
         n, pooled.outer, pooled.length, pooled.inner, n, f, folds[f].name);
}

static void windows_keep_the_order(void **state) {
  (void)state;
  for (int f = 0; f < 2; f++)
    for (const box *b = boxes; b < boxes + RP_COUNT(boxes); b++) {
      add_running_total(*b, f, false);
      add_running_total(*b, f, true);
      if (b->outer > 1) add_pooling(*b, f);
    }
  run_checks();
}

static void transposes(void **state) {
  (void)state;
  for (const box *b = boxes + 1; b < boxes + RP_COUNT(boxes); b++)
    for (int whole = 0; whole < 2; whole++) {
      const box turned =
          whole ? (box){b->inner, b->length, b->outer} : (box){b->length, b->outer, b->inner};
      const int n = checks.count;
      uint32_t *y = add_check(*b, b->outer * b->length * b->inner, 0);
      FOR_BOX(*b, o, l, i)
      y[whole ? at(turned, i, l, o) : at(turned, l, o, i)] = checks.x[at(*b, o, l, i)];
      APPEND("y%d = u32[%d,%d,%d] transpose(x%d), dimensions={%s}\n", n, turned.outer,
             turned.length, turned.inner, n, whole ? "2,1,0" : "1,0,2");
    }
  run_checks();
}

/* The indices repeat, and a few are past the end of the middle axis. */
static uint32_t index_at(box b, int l) { return checks.x[l] % (uint32_t)(b.length + 9); }

static void append_indices(box b, int n) {
  APPEND("i%d = u32[%d] slice(a), slice={[0:%d]}\n", n, b.length, b.length);
  APPEND("j%d = u32[] constant(%d)\nk%d = u32[%d] broadcast(j%d), dimensions={}\n", n, b.length + 9,
         n, b.length, n);
  APPEND("l%d = u32[%d] remainder(i%d, k%d)\n", n, b.length, n, n);
  APPEND("y%d = u32[%d,%d,%d] ", n, b.outer, b.length, b.inner);
}

static void gathers_and_scatters(void **state) {
  (void)state;
  for (const box *b = boxes; b < boxes + RP_COUNT(boxes); b++) {
    const int count = b->outer * b->length * b->inner;
    int n = checks.count;
    uint32_t *y = add_check(*b, count, 0);
    FOR_BOX(*b, o, l, i)
    y[at(*b, o, l, i)] = checks.x[at(*b, o, RP_MIN((int)index_at(*b, l), b->length - 1), i)];
    append_indices(*b, n);
    APPEND("gather(x%d, l%d), offset_dims={0,2}, collapsed_slice_dims={1}, start_index_map={1}, "
           "index_vector_dim=1, slice_sizes={%d,1,%d}\n",
           n, n, b->outer, b->inner);
    for (int f = 0; f < 2; f++) {
      n = checks.count;
      y = memcpy(add_check(*b, count, 0), checks.x, (size_t)count * sizeof *y);
      FOR_BOX(*b, o, l, i) {
        const int64_t to = at(*b, o, index_at(*b, l), i);
        if ((int)index_at(*b, l) < b->length)
          y[to] = folds[f].apply(y[to], checks.x[at(*b, o, l, i)]);
      }
      append_indices(*b, n);
      APPEND("scatter(x%d, l%d, x%d), update_window_dims={0,2}, inserted_window_dims={1}, "
             "scatter_dims_to_operand_dims={1}, index_vector_dim=1, to_apply=%s\n",
             n, n, n, folds[f].name);
    }
  }
  run_checks();
}

static int compare_places(const void *a, const void *b) {
  const uint32_t x = checks.x[*(const uint32_t *)a] & KEY_MASK,
                 y = checks.x[*(const uint32_t *)b] & KEY_MASK;
  return x != y ? compare_words(&x, &y) : compare_words(a, b);
}

static void add_sort(box b, const char *comparator) {
  const int n = checks.count;
  uint32_t *y = add_check(b, b.outer * b.length * b.inner, 0);
  uint32_t *places = malloc((size_t)b.length * sizeof *places);
  for (int line = 0; line < b.outer * b.inner; line++) {
    const int64_t origin = at(b, line / b.inner, 0, line % b.inner);
    for (int l = 0; l < b.length; l++) places[l] = (uint32_t)(origin + l * b.inner);
    qsort(places, (size_t)b.length, sizeof *places, compare_places);
    for (int l = 0; l < b.length; l++) y[origin + l * b.inner] = checks.x[places[l]];
  }
  free(places);
  APPEND("y%d = u32[%d,%d,%d] sort(x%d), dimensions={1}, is_stable=true, to_apply=%s\n", n, b.outer,
         b.length, b.inner, n, comparator);
}

static void sorts_are_stable_and_lose_nothing(void **state) {
  static const box lines[] = {{1, 20011, 1}, {2000, 19, 1}, {5, 1100, 3}};
  (void)state;
  for (const box *b = lines; b < lines + RP_COUNT(lines); b++) {
    add_sort(*b, "key");
    add_sort(*b, "opaque");
    const int n = checks.count;
    add_sort(*b, "fickle");
    checks.any_order[n] = true;
    qsort(checks.expected[n], (size_t)checks.sizes[n], sizeof(uint32_t), compare_words);
  }
  run_checks();
}

static void float_sums_are_accurate_with_any_threads(void **state) {
  (void)state;
  APPEND("x = f32[%d] convert(a)\nzero = f32[] constant(0)\nm = f32[%d,5] reshape(x)\n", ELEMENTS,
         ELEMENTS / 5);
  APPEND("y = f32[] reduce(x, zero), dimensions={0}, to_apply=fadd\n"
         "z = f32[5] reduce(m, zero), dimensions={0}, to_apply=fadd\n"
         "ROOT all = (f32[], f32[5]) tuple(y, z)\n}\n");
  double total = 0, first_column = 0;
  for (int i = 0; i < ELEMENTS; i++) {
    total += (float)checks.x[i];
    if (i % 5 == 0) first_column += (float)checks.x[i];
  }
  for (EACH_BACKEND(backend)) {
    rp_literal *out[2];
    for (int k = 0; k < 2; k++)
      out[k] = run_hlo((rp_client_options){.backend = backend, .threads = 1 + 2 * k}, checks.text,
                       &checks.argument, 1);
    assert_true(rp_literal_equal(out[0], out[1]));
    assert_true(fabs(float_at(rp_literal_element(out[0], 0), 0) / total - 1) < 1e-6);
    assert_true(fabs(float_at(rp_literal_element(out[0], 1), 0) / first_column - 1) < 1e-6);
    for (int k = 0; k < 2; k++) rp_literal_release(out[k]);
  }
}

#define CHECKS(test) cmocka_unit_test_setup_teardown(test, start_checks, end_checks)

int main(void) {
  const struct CMUnitTest tests[] = {
      CHECKS(reductions_keep_the_order),
      CHECKS(windows_keep_the_order),
      CHECKS(transposes),
      CHECKS(gathers_and_scatters),
      CHECKS(sorts_are_stable_and_lose_nothing),
      CHECKS(float_sums_are_accurate_with_any_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
