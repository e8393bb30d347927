#include "runtime/kernels/random.h"

#include <stdbool.h>
#include <string.h>

#include "runtime/kernels/support.h"

#define COUNTERS_PER_TASK (32 * RP_RANDOM_BATCH)

void rp_threefry(uint32_t key0, uint32_t key1, uint32_t *restrict x0, uint32_t *restrict x1,
                 int64_t count) {
  static const int turns[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  const uint32_t keys[3] = {key0, key1, key0 ^ key1 ^ 0x1BD11BDA};
  for (int64_t i = 0; i < count; i++) {
    uint32_t a = x0[i] + key0, b = x1[i] + key1;
#pragma GCC unroll 20
    for (uint32_t round = 1; round <= 20; round++) {
      int turn = turns[(round - 1) % 8];
      a += b;
      b = (b << turn | b >> (32 - turn)) ^ a;
      if (round % 4) continue;
      a += keys[round / 4 % 3];
      b += keys[(round / 4 + 1) % 3] + round / 4;
    }
    x0[i] = a;
    x1[i] = b;
  }
}

void rp_philox(uint64_t key, uint64_t low, uint64_t high, uint64_t first,
               uint32_t words[4][RP_RANDOM_BATCH], int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    uint64_t counter = low + first + (uint64_t)i, carried = high + (counter < low);
    words[0][i] = (uint32_t)counter;
    words[1][i] = (uint32_t)(counter >> 32);
    words[2][i] = (uint32_t)carried;
    words[3][i] = (uint32_t)(carried >> 32);
  }
  uint32_t key0 = (uint32_t)key, key1 = (uint32_t)(key >> 32);
  for (int round = 0; round < 10; round++, key0 += 0x9E3779B9, key1 += 0xBB67AE85)
    for (int64_t i = 0; i < count; i++) {
      uint64_t p = (uint64_t)words[0][i] * 0xD2511F53, q = (uint64_t)words[2][i] * 0xCD9E8D57;
      words[0][i] = (uint32_t)(q >> 32) ^ words[1][i] ^ key0;
      words[1][i] = (uint32_t)q;
      words[2][i] = (uint32_t)(p >> 32) ^ words[3][i] ^ key1;
      words[3][i] = (uint32_t)p;
    }
}

typedef struct {
  const rp_random_bits_params *params;
  uint64_t key, low, high;
  void *out;
} bits_job;

/* Word `index` of the result. A 64-bit element is two, the low one first. */
static inline void put_word(void *out, int64_t bits, int64_t index, uint32_t word) {
  if (bits >= 32)
    memcpy((char *)out + 4 * index, &word, 4);
  else if (bits == 16)
    ((uint16_t *)out)[index] = (uint16_t)word;
  else
    ((uint8_t *)out)[index] = (uint8_t)(word & ((1U << bits) - 1));
}

static void philox_batch(bits_job job, int64_t first, int64_t count) {
  uint32_t words[4][RP_RANDOM_BATCH];
  rp_philox(job.key, job.low, job.high, (uint64_t)first, words, count);
  int64_t bits = job.params->bits, left = job.params->elements * (bits == 64 ? 2 : 1) - 4 * first;
  for (int64_t i = 0; i < 4 * count && i < left; i++)
    put_word(job.out, bits, 4 * first + i, words[i & 3][i >> 2]);
}

static void threefry_batch(bits_job job, int64_t first, int64_t count) {
  uint32_t x0[RP_RANDOM_BATCH], x1[RP_RANDOM_BATCH];
  for (int64_t i = 0; i < count; i++) {
    uint64_t counter = job.low + (uint64_t)(first + i);
    x0[i] = (uint32_t)counter;
    x1[i] = (uint32_t)(counter >> 32);
  }
  rp_threefry((uint32_t)job.key, (uint32_t)(job.key >> 32), x0, x1, count);

  int64_t bits = job.params->bits, split = job.params->split, inner = job.params->inner;
  int64_t pairs = (split + 1) / 2, within = first % inner, middle = first / inner % pairs * 2;
  int64_t block = first / inner / pairs * split * inner;
  for (int64_t i = 0; i < count; i++) {
    int64_t index = block + middle * inner + within;
    put_word(job.out, bits, index, x0[i]);
    if (middle + 1 < split) put_word(job.out, bits, index + inner, x1[i]);
    if (++within < inner) continue;
    within = 0;
    middle += 2;
    if (middle < split) continue;
    middle = 0;
    block += split * inner;
  }
}

static void bits_task(const void *context, int64_t task, int worker) {
  (void)worker;
  const bits_job *job = context;
  int64_t end = rp_least((task + 1) * COUNTERS_PER_TASK, job->params->counters);
  for (int64_t first = task * COUNTERS_PER_TASK; first < end; first += RP_RANDOM_BATCH) {
    int64_t count = rp_least(end - first, RP_RANDOM_BATCH);
    (job->params->is_philox ? philox_batch : threefry_batch)(*job, first, count);
  }
}

int rp_random_bits_kernel(const rp_call *call) {
  const rp_random_bits_params *params = call->params;
  const uint64_t *state = call->buffers[0];
  uint64_t *next = call->buffers[1];
  /* With no word for the high half of its counter, Philox takes the key. */
  bool has_high = params->is_philox && params->state_words > 2;
  bits_job job = {params, state[0], state[1], state[has_high ? 2 : 0], call->buffers[2]};
  rp_run_tasks(call->host, bits_task, &job, rp_pieces(params->counters, COUNTERS_PER_TASK));
  memcpy(next, state, (size_t)params->state_words * sizeof *state);
  next[1] += (uint64_t)params->counters;
  if (has_high) next[2] += next[1] < state[1];
  return 0;
}
