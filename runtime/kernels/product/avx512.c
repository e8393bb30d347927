/* The inner loops of products for AVX-512. */
#include "runtime/kernels/product/block.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define VECTOR_BYTES 64
#define TILE_VECTORS 4
#define TARGET __attribute__((target("avx512f,avx2,fma")))

#define ROUTINES rp_avx512_f32
#define T float
#define MULADD _mm512_fmadd_ps
#define MULADD_ONE __builtin_fmaf
#include "runtime/kernels/product/template.h"

#define ROUTINES rp_avx512_f64
#define T double
#define MULADD _mm512_fmadd_pd
#define MULADD_ONE __builtin_fma
#include "runtime/kernels/product/template.h"

#undef VECTOR_BYTES
#undef TILE_VECTORS
#undef TARGET
#endif
