/* The inner loops of products for AVX2 with FMA. */
#include "runtime/kernels/product/block.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define VECTOR_BYTES 32
#define TILE_VECTORS 2
#define TARGET RP_FOR_AVX2

#define ROUTINES rp_avx2_f32
#define T float
#define MULADD _mm256_fmadd_ps
#define MULADD_ONE __builtin_fmaf
#include "runtime/kernels/product/template.h"

#define ROUTINES rp_avx2_f64
#define T double
#define MULADD _mm256_fmadd_pd
#define MULADD_ONE __builtin_fma
#include "runtime/kernels/product/template.h"

#define ROUTINES rp_avx2_u32
#define T uint32_t
#define MULADD RP_MULTIPLY_ADD
#define MULADD_ONE RP_MULTIPLY_ADD
#include "runtime/kernels/product/template.h"

#undef VECTOR_BYTES
#undef TILE_VECTORS
#undef TARGET
#endif
