#include "runtime/kernels/fft.h"

#include <stdbool.h>
#include <string.h>

#include "runtime/kernels/support.h"

#define FFT_INLINE static inline __attribute__((always_inline))
#define FFT_UNROLL _Pragma("GCC unroll 8")

FFT_INLINE rp_phasor phasor_sum(rp_phasor a, rp_phasor b) {
  return (rp_phasor){a.re + b.re, a.im + b.im};
}
FFT_INLINE rp_phasor phasor_difference(rp_phasor a, rp_phasor b) {
  return (rp_phasor){a.re - b.re, a.im - b.im};
}
FFT_INLINE rp_phasor phasor_product(rp_phasor a, rp_phasor b) {
  return (rp_phasor){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* A transform of odd length, which pairs each term with its mirror image. */
FFT_INLINE void odd_butterfly(const rp_phasor *x, rp_phasor *y, const rp_phasor *roots, int radix) {
  y[0] = x[0];
  FFT_UNROLL for (int k = 1; 2 * k < radix; k++) {
    rp_phasor even = x[0], odd = {0, 0};
    FFT_UNROLL for (int j = 1; 2 * j < radix; j++) {
      rp_phasor sum = phasor_sum(x[j], x[radix - j]), gap = phasor_difference(x[j], x[radix - j]);
      rp_phasor root = roots[j * k % radix];
      even = phasor_sum(even, (rp_phasor){sum.re * root.re, sum.im * root.re});
      odd = phasor_sum(odd, (rp_phasor){-gap.im * root.im, gap.re * root.im});
    }
    y[0] = phasor_sum(y[0], phasor_sum(x[k], x[radix - k]));
    y[k] = phasor_sum(even, odd);
    y[radix - k] = phasor_difference(even, odd);
  }
}

FFT_INLINE void butterfly(const rp_phasor *x, rp_phasor *y, const rp_phasor *roots, int radix) {
  if (radix == 2) {
    y[0] = phasor_sum(x[0], x[1]);
    y[1] = phasor_difference(x[0], x[1]);
  } else if (radix == 4) {
    rp_phasor even = phasor_sum(x[0], x[2]), even_gap = phasor_difference(x[0], x[2]);
    rp_phasor odd = phasor_sum(x[1], x[3]), odd_gap = phasor_difference(x[1], x[3]);
    rp_phasor turned = {odd_gap.im, -odd_gap.re};
    y[0] = phasor_sum(even, odd);
    y[1] = phasor_sum(even_gap, turned);
    y[2] = phasor_difference(even, odd);
    y[3] = phasor_difference(even_gap, turned);
  } else {
    odd_butterfly(x, y, roots, radix);
  }
}

/* Splits `width` interleaved transforms of length radix * part into radix * width of length part.
 * roots[step] is the first root of unity of the former length. */
FFT_INLINE void stockham_step(rp_fft_lines from, rp_fft_lines to, int64_t part, int64_t width,
                              const rp_phasor *roots, int64_t step, int radix) {
  rp_phasor own_roots[7], twiddles[7];
  FFT_UNROLL for (int k = 0; k < radix; k++) own_roots[k] = roots[k * part * step];
  for (int64_t p = 0; p < part; p++) {
    FFT_UNROLL for (int k = 1; k < radix; k++) twiddles[k] = roots[k * p * step];
    RP_INDEPENDENT for (int64_t q = 0; q < width; q++) {
      rp_phasor x[7], y[7];
      FFT_UNROLL for (int j = 0; j < radix; j++) {
        int64_t at = (j * part + p) * width + q;
        x[j] = (rp_phasor){from.re[at], from.im[at]};
      }
      butterfly(x, y, own_roots, radix);
      FFT_UNROLL for (int k = 0; k < radix; k++) {
        rp_phasor value = k ? phasor_product(y[k], twiddles[k]) : y[k];
        to.re[(p * radix + k) * width + q] = value.re;
        to.im[(p * radix + k) * width + q] = value.im;
      }
    }
  }
}

FFT_INLINE void stockham(rp_fft_lines *lines, rp_fft_lines *spare, int64_t length, int64_t lanes,
                         const rp_phasor *roots) {
  for (int64_t done = 1; length > 1;) {
    int radix = length % 4 == 0   ? 4
                : length % 2 == 0 ? 2
                : length % 3 == 0 ? 3
                : length % 5 == 0 ? 5
                                  : 7;
    rp_fft_lines from = *lines, to = *spare;
    length /= radix;
    switch (radix) {
    case 2: stockham_step(from, to, length, done * lanes, roots, done, 2); break;
    case 3: stockham_step(from, to, length, done * lanes, roots, done, 3); break;
    case 4: stockham_step(from, to, length, done * lanes, roots, done, 4); break;
    case 5: stockham_step(from, to, length, done * lanes, roots, done, 5); break;
    default: stockham_step(from, to, length, done * lanes, roots, done, 7); break;
    }
    done *= radix;
    *lines = to;
    *spare = from;
  }
}

RP_IF_AVX2(static RP_FOR_AVX2 void stockham_avx2(rp_fft_lines *lines, rp_fft_lines *spare,
                                                 int64_t length, int64_t lanes,
                                                 const rp_phasor *roots) {
  stockham(lines, spare, length, lanes, roots);
})

static void stockham_plain(rp_fft_lines *lines, rp_fft_lines *spare, int64_t length, int64_t lanes,
                           const rp_phasor *roots) {
  stockham(lines, spare, length, lanes, roots);
}

void rp_fft_smooth(rp_fft_lines *lines, rp_fft_lines *spare, int64_t length, int64_t lanes,
                   const rp_phasor *roots) {
  (RP_IF_AVX2(RP_HOST_HAS_AVX2 ? stockham_avx2 :) stockham_plain)(lines, spare, length, lanes,
                                                                  roots);
}

/* Exchanging the parts before and after a forward transform makes it an inverse one. */
static void exchange_parts(rp_fft_lines *lines) { *lines = (rp_fft_lines){lines->im, lines->re}; }

static void modulate(rp_fft_lines lines, int64_t length, int64_t lanes, const rp_phasor *by) {
  for (int64_t j = 0; j < length; j++)
    for (int64_t at = j * lanes; at < (j + 1) * lanes; at++) {
      rp_phasor value = phasor_product((rp_phasor){lines.re[at], lines.im[at]}, by[j]);
      lines.re[at] = value.re;
      lines.im[at] = value.im;
    }
}

static void transform_lines(const rp_fft_pass *pass, const rp_phasor *roots, rp_fft_lines *lines,
                            rp_fft_lines *spare, int64_t lanes) {
  int64_t length = pass->length, smooth = pass->smooth;
  if (smooth == length) {
    rp_fft_smooth(lines, spare, length, lanes, roots);
    return;
  }
  const rp_phasor *filter = roots + smooth, *chirp = filter + smooth;
  modulate(*lines, length, lanes, chirp);
  memset(lines->re + length * lanes, 0, (size_t)((smooth - length) * lanes) * sizeof(double));
  memset(lines->im + length * lanes, 0, (size_t)((smooth - length) * lanes) * sizeof(double));
  rp_fft_smooth(lines, spare, smooth, lanes, roots);
  modulate(*lines, smooth, lanes, filter);
  exchange_parts(lines);
  rp_fft_smooth(lines, spare, smooth, lanes, roots);
  exchange_parts(lines);
  modulate(*lines, length, lanes, chirp);
}

typedef struct {
  const rp_fft_params *params;
  const rp_fft_pass *pass;
  void *buffers[3];
  char *worker_scratch;
  int64_t lines_per_task;
} fft_job;

/* Gives the first real number of each of the lines, and returns the step between their elements. */
static int64_t find_lines(const rp_fft_pass *pass, rp_fft_side side, int64_t first, int64_t lanes,
                          int64_t *starts) {
  int64_t parts = side.is_real ? 1 : 2;
  for (int64_t line = first; line < first + lanes; line++)
    *starts++ = (line / pass->inner * side.length * pass->inner + line % pass->inner) * parts;
  return pass->inner * parts;
}

FFT_INLINE void load_lines(const fft_job *job, int64_t first, rp_fft_lines to, int64_t lanes,
                           bool is_double) {
  const rp_fft_side side = job->pass->from;
  const double *wide = job->buffers[side.buffer];
  const float *narrow = job->buffers[side.buffer];
  int64_t starts[RP_FFT_LANES], step = find_lines(job->pass, side, first, lanes, starts);
  for (int64_t j = 0; j < side.length; j++)
    for (int64_t l = 0; l < lanes; l++) {
      int64_t at = starts[l] + j * step;
      *to.re++ = is_double ? wide[at] : narrow[at];
      *to.im++ = side.is_real ? 0 : is_double ? wide[at + 1] : narrow[at + 1];
    }
}

/* The spectrum of real numbers mirrors itself, so the terms on its axes are real. */
static void mirror_spectrum(rp_fft_lines lines, int64_t length, int64_t lanes) {
  for (int64_t l = 0; l < lanes; l++) {
    lines.im[l] = 0;
    if (length % 2 == 0) lines.im[length / 2 * lanes + l] = 0;
  }
  for (int64_t j = length / 2 + 1; j < length; j++)
    for (int64_t l = 0; l < lanes; l++) {
      lines.re[j * lanes + l] = lines.re[(length - j) * lanes + l];
      lines.im[j * lanes + l] = -lines.im[(length - j) * lanes + l];
    }
}

FFT_INLINE void store_lines(const fft_job *job, int64_t first, rp_fft_lines from, int64_t lanes,
                            bool is_double) {
  const rp_fft_side side = job->pass->to;
  double *wide = job->buffers[side.buffer];
  float *narrow = job->buffers[side.buffer];
  double scale = job->params->is_inverse ? 1 / (double)job->pass->length : 1;
  int64_t starts[RP_FFT_LANES], step = find_lines(job->pass, side, first, lanes, starts);
  for (int64_t j = 0; j < side.length; j++)
    for (int64_t l = 0; l < lanes; l++) {
      int64_t at = starts[l] + j * step;
      double re = *from.re++ * scale, im = *from.im++ * scale;
      if (is_double) {
        wide[at] = re;
        if (!side.is_real) wide[at + 1] = im;
      } else {
        narrow[at] = (float)re;
        if (!side.is_real) narrow[at + 1] = (float)im;
      }
    }
}

static void fft_task(const void *context, int64_t task, int worker) {
  const fft_job *job = context;
  const rp_fft_params *params = job->params;
  const rp_fft_pass *pass = job->pass;
  double *room = (double *)(job->worker_scratch + worker * params->worker_scratch);
  int64_t plane = rp_fft_plane(pass), end = (task + 1) * job->lines_per_task;
  rp_fft_lines lines = {room, room + plane}, spare = {room + 2 * plane, room + 3 * plane};
  if (end > pass->outer * pass->inner) end = pass->outer * pass->inner;
  for (int64_t first = task * job->lines_per_task; first < end; first += pass->lanes) {
    int64_t lanes = rp_least(end - first, pass->lanes);
    if (params->is_double)
      load_lines(job, first, lines, lanes, true);
    else
      load_lines(job, first, lines, lanes, false);
    if (pass->to.is_real) mirror_spectrum(lines, pass->length, lanes);
    if (params->is_inverse) exchange_parts(&lines);
    transform_lines(pass, params->tables + pass->table, &lines, &spare, lanes);
    if (params->is_inverse) exchange_parts(&lines);
    if (params->is_double)
      store_lines(job, first, lines, lanes, true);
    else
      store_lines(job, first, lines, lanes, false);
  }
}

int rp_fft_kernel(const rp_call *call) {
  const rp_fft_params *params = call->params;
  fft_job job = {.params = params,
                 .buffers = {call->buffers[0], call->buffers[1], call->scratch},
                 .worker_scratch = call->scratch + params->shared_scratch};
  for (job.pass = params->passes; job.pass < params->passes + params->pass_count; job.pass++) {
    int64_t lines = job.pass->outer * job.pass->inner;
    job.lines_per_task = job.pass->lanes * (1 + 8192 / (job.pass->smooth * job.pass->lanes));
    rp_run_tasks(call->host, fft_task, &job, rp_pieces(lines, job.lines_per_task));
  }
  return 0;
}
