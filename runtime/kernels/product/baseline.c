/* The inner loops of products for what every processor has: NEON, or SSE2. */
#include "runtime/kernels/product/block.h"

#define VECTOR_BYTES 16
#define TARGET

#if defined(__aarch64__)
#include <arm_neon.h>
#define TILE_VECTORS 4
#define MULADD_F32(a, b, c) vfmaq_f32(c, a, b)
#define MULADD_F64(a, b, c) vfmaq_f64(c, a, b)
#define MULADD_ONE_F32 __builtin_fmaf
#define MULADD_ONE_F64 __builtin_fma
#else
#define TILE_VECTORS 2
#define MULADD_F32 RP_MULTIPLY_ADD
#define MULADD_F64 RP_MULTIPLY_ADD
#define MULADD_ONE_F32 RP_MULTIPLY_ADD
#define MULADD_ONE_F64 RP_MULTIPLY_ADD
#endif

#define ROUTINES rp_baseline_f32
#define T float
#define MULADD MULADD_F32
#define MULADD_ONE MULADD_ONE_F32
#include "runtime/kernels/product/template.h"

#define ROUTINES rp_baseline_f64
#define T double
#define MULADD MULADD_F64
#define MULADD_ONE MULADD_ONE_F64
#include "runtime/kernels/product/template.h"

#define ROUTINES rp_baseline_u32
#define T uint32_t
#define MULADD RP_MULTIPLY_ADD
#define MULADD_ONE RP_MULTIPLY_ADD
#include "runtime/kernels/product/template.h"

#define ROUTINES rp_baseline_u64
#define T uint64_t
#define MULADD RP_MULTIPLY_ADD
#define MULADD_ONE RP_MULTIPLY_ADD
#include "runtime/kernels/product/template.h"

#undef VECTOR_BYTES
#undef TILE_VECTORS
#undef TARGET
