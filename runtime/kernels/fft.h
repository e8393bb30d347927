/* Fourier transforms, as one pass along each transformed axis, in double precision.
 *
 * A length whose prime factors are at most 7 is transformed by Stockham's algorithm. Any other
 * becomes a convolution of such a length (Bluestein). */
#ifndef RP_RUNTIME_KERNELS_FFT_H
#define RP_RUNTIME_KERNELS_FFT_H

#include "runtime/kernels/abi.h"

#define RP_FFT_LANES 8 /* at most */

typedef struct {
  double re, im;
} rp_phasor;

enum { RP_FFT_OPERAND, RP_FFT_RESULT, RP_FFT_SCRATCH };

/* One side of a pass: an array of [outer][length][inner] numbers. A complex side that is shorter
 * than the transform holds the first half of a spectrum of real numbers. */
typedef struct {
  int32_t buffer, is_real;
  int64_t length;
} rp_fft_side;

typedef struct {
  rp_fft_side from, to;
  int64_t outer, inner, length;
  int64_t smooth; /* the length, or that of its convolution */
  int64_t lanes;  /* lines that are transformed side by side */
  /* Where its table starts: exp(-2 pi i j / smooth) for j below `smooth`, and for a convolution,
   * the filter's spectrum over `smooth`, and then exp(-pi i j^2 / length) for j below `length`. */
  int64_t table;
} rp_fft_pass;

typedef struct {
  int32_t is_double, is_inverse;
  int64_t pass_count;
  int64_t shared_scratch, worker_scratch; /* a worker has four planes */
  rp_fft_pass passes[3];
  rp_phasor tables[];
} rp_fft_params;

rp_kernel_fn rp_fft_kernel;

/* The doubles in a plane. The extra ones keep planes out of each other's cache sets. */
static inline int64_t rp_fft_plane(const rp_fft_pass *pass) {
  return (pass->smooth * pass->lanes + 7) / 8 * 8 + 136;
}

/* Lines side by side: element j of line l is at j * lanes + l. */
typedef struct {
  double *re, *im;
} rp_fft_lines;

/* Transforms *lines forward. It may exchange them with *spare, whose contents are lost. */
void rp_fft_smooth(rp_fft_lines *lines, rp_fft_lines *spare, int64_t length, int64_t lanes,
                   const rp_phasor *roots);

#endif
