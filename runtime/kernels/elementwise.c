#include "runtime/kernels/elementwise.h"

#include <string.h>

#include "runtime/kernels/copy.h"
#include "runtime/kernels/loops.h"

/* Operands that need widening or repeating are staged in pieces of this many bytes. */
#define RP_STAGE_BYTES 4096

#define RP_SELECT_LOOP(attribute, name, type)                                                      \
  attribute static void name(int64_t count, const void *const *in, void *out,                      \
                             const int32_t *extra) {                                               \
    const uint8_t *which = in[0];                                                                  \
    const type *on_true = in[1], *on_false = in[2];                                                \
    (void)extra;                                                                                   \
    RP_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                           \
      const type a = on_true[i], b = on_false[i];                                                  \
      ((type *)out)[i] = which[i] ? a : b;                                                         \
    }                                                                                              \
  }
typedef uint64_t __attribute__((aligned(4))) eight_bytes; /* a c64 is aligned as a float is */
RP_SELECT_LOOP(, select_1, uint8_t)
RP_SELECT_LOOP(, select_2, uint16_t)
RP_SELECT_LOOP(, select_4, uint32_t)
RP_SELECT_LOOP(, select_8, eight_bytes)
RP_SELECT_LOOP(, select_16, rp_c128)
RP_IF_AVX2(RP_SELECT_LOOP(RP_FOR_AVX2, avx2_select_4, uint32_t))
RP_IF_AVX2(RP_SELECT_LOOP(RP_FOR_AVX2, avx2_select_8, eight_bytes))

static rp_loop_fn *select_loop(int size) {
  RP_IF_AVX2(if (size == 4 && RP_HOST_HAS_AVX2) return avx2_select_4;)
  RP_IF_AVX2(if (size == 8 && RP_HOST_HAS_AVX2) return avx2_select_8;)
  if (size <= 2) return size == 1 ? select_1 : select_2;
  return size == 4 ? select_4 : size == 8 ? select_8 : select_16;
}

static void copy_loop(int64_t count, const void *const *in, void *out, const int32_t *extra) {
  if (out != in[0]) memcpy(out, in[0], (size_t)(count * extra[0]));
}

#define RP_TABLE_ROW(id, name, storage, compute, domain) rp_loops_##name,

static rp_loop_fn *find_loop(const rp_elementwise_params *p) {
  static rp_loop_fn *const *const plain[] = {RP_WIDE_ELEMENTS(RP_TABLE_ROW) rp_loops_pred};
  if (p->function == RP_ELEMENTWISE_SELECT) return select_loop(p->sizes[1]);
  if (p->function == RP_ELEMENTWISE_COPY) return copy_loop;
  RP_IF_AVX2(
      static rp_loop_fn *const *const avx2[RP_DOMAIN_COUNT] = {[rp_element_s32] = rp_avx2_loops_s32,
                                                               [rp_element_u32] = rp_avx2_loops_u32,
                                                               [rp_element_f32] = rp_avx2_loops_f32,
                                                               [rp_element_f64] =
                                                                   rp_avx2_loops_f64};
      if (avx2[p->domain] && avx2[p->domain][p->function] &&
          RP_HOST_HAS_AVX2) return avx2[p->domain][p->function];)
  return plain[p->domain][p->function];
}

/* The size of an operand, or of the result, as the loop has it. */
static int staged_size(const rp_elementwise_params *p, int k) {
  return p->widened >> k & 1 ? 4 : p->sizes[k];
}

static void run_staged(const rp_elementwise_params *p, int64_t count, unsigned scalars,
                       void *const *buffers) {
  _Alignas(64) char stages[4][RP_STAGE_BYTES];
  rp_loop_fn *loop = find_loop(p);
  const int result = p->operands;
  int64_t piece = RP_STAGE_BYTES / 4;
  for (int k = 0; k < result; k++)
    if (p->sizes[k] > 4) piece = rp_least(piece, RP_STAGE_BYTES / p->sizes[k]);

  for (int k = 0; k < result; k++) {
    if (!(scalars >> k & 1)) continue;
    const int widened = p->widened >> k & 1;
    if (widened) rp_widen_elements(p->elements[k], 1, buffers[k], stages[3]);
    rp_fill(staged_size(p, k), rp_least(piece, count), widened ? stages[3] : buffers[k], stages[k]);
  }
  for (int64_t at = 0; at < count; at += piece) {
    const int64_t length = rp_least(piece, count - at);
    const void *in[3] = {0};
    for (int k = 0; k < result; k++) {
      in[k ^ p->swapped] = stages[k];
      if (scalars >> k & 1) continue;
      const char *stored = (const char *)buffers[k] + at * p->sizes[k];
      if (p->widened >> k & 1)
        rp_widen_elements(p->elements[k], length, stored, stages[k]);
      else
        in[k ^ p->swapped] = stored;
    }
    char *out = (char *)buffers[result] + at * p->sizes[result];
    const int narrowed = p->widened >> result & 1;
    loop(length, in, narrowed ? stages[3] : out, p->extra);
    if (narrowed) rp_narrow_elements(p->elements[result], length, stages[3], out);
  }
}

void rp_elementwise_lanes(const void *params, int64_t count, unsigned scalars,
                          void *const *buffers) {
  const rp_elementwise_params *p = params;
  if (p->widened || (scalars && count > 1)) {
    run_staged(p, count, scalars, buffers);
    return;
  }
  const void *in[3] = {0};
  for (int k = 0; k < p->operands; k++) in[k ^ p->swapped] = buffers[k];
  find_loop(p)(count, in, buffers[p->operands], p->extra);
}

static void elementwise_task(const void *context, int64_t task, int worker) {
  const rp_call *call = context;
  const rp_elementwise_params *p = call->params;
  const int64_t first = task * p->grain;
  void *buffers[4];
  (void)worker;
  for (int k = 0; k <= p->operands; k++)
    buffers[k] = (char *)call->buffers[k] + (p->scalars >> k & 1 ? 0 : first * p->sizes[k]);
  rp_elementwise_lanes(p, rp_least(p->grain, p->count - first), (unsigned)p->scalars, buffers);
}

int rp_elementwise_kernel(const rp_call *call) {
  const rp_elementwise_params *p = call->params;
  if (p->count <= p->grain)
    rp_elementwise_lanes(p, p->count, (unsigned)p->scalars, call->buffers);
  else
    rp_run_tasks(call->host, elementwise_task, call, rp_pieces(p->count, p->grain));
  return 0;
}

/* The first piece is the lowest, and no piece straddles two bytes. */
int rp_pack_bits_kernel(const rp_call *call) {
  const rp_bit_packing_params *p = call->params;
  const uint8_t *piece = call->buffers[0];
  uint8_t *whole = call->buffers[1];
  memset(whole, 0, (size_t)(p->count * p->size));
  for (int64_t i = 0; i < p->count; i++, whole += p->size)
    for (int64_t bit = 0; bit < p->pieces * p->bits; bit += p->bits)
      whole[bit / 8] |= (uint8_t)(*piece++ << bit % 8);
  return 0;
}

int rp_unpack_bits_kernel(const rp_call *call) {
  const rp_bit_packing_params *p = call->params;
  const uint8_t *whole = call->buffers[0];
  uint8_t *piece = call->buffers[1];
  for (int64_t i = 0; i < p->count; i++, whole += p->size)
    for (int64_t bit = 0; bit < p->pieces * p->bits; bit += p->bits)
      *piece++ = (uint8_t)(whole[bit / 8] >> bit % 8 & ((1 << p->bits) - 1));
  return 0;
}
