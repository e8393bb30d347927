/* The counter-based generators of Salmon et al., laid over arrays as XLA does on the CPU. */
#ifndef RP_RUNTIME_KERNELS_RANDOM_H
#define RP_RUNTIME_KERNELS_RANDOM_H

#include "runtime/kernels/abi.h"

#define RP_RANDOM_BATCH 256

/* ThreeFry-2x32-20. Replaces `count` counters, given as their two words, by their random words. */
void rp_threefry(uint32_t key0, uint32_t key1, uint32_t *restrict x0, uint32_t *restrict x1,
                 int64_t count);
/* Philox-4x32-10. Gives the words of `count` 128-bit counters, from (high, low) + `first` on. */
void rp_philox(uint64_t key, uint64_t low, uint64_t high, uint64_t first,
               uint32_t words[4][RP_RANDOM_BATCH], int64_t count);

/* rng-bit-generator. The state is a key, a counter, and for Philox perhaps its high half. */
typedef struct {
  int64_t is_philox, state_words;
  int64_t bits; /* of an element; a narrow one is the low bits of a 32-bit word */
  int64_t elements, counters;
  /* ThreeFry, up to 32 bits: the array is [...][split][inner], and a counter's two words go to an
   * even index of the middle dimension and to the next. */
  int64_t split, inner;
} rp_random_bits_params;
rp_kernel_fn rp_random_bits_kernel;

#endif
