#include "runtime/custom/targets.h"

#include <string.h>

static const rp_builtin builtins[] = {
    {"TopK", rp_setup_top_k, "The largest elements along the last dimension, and their indices."},
    {"ApproxTopK PartialReduce", rp_setup_approx_top_k,
     "The first elements in the comparator's order, exactly."},
    {"Sharding SPMDFullToShardShape SPMDShardToFullShape ShardBarrierFrom ShardBarrierTo "
     "InspectSharding xla.sdy.FuncResultSharding xla.sdy.GlobalToLocalShape "
     "xla.sdy.LocalToGlobalShape xla.sdy.PropagationBarrier xla.sdy.ShardingGroup",
     rp_setup_marker, "Sharding markers: on one device, the operands."},
    {"annotate_device_placement LayoutConstraint MoveToHost MoveToDevice PinToDevice "
     "PinToDeviceSram",
     rp_setup_marker, "Placement markers: the operands."},
    {"AllocateBuffer", rp_setup_zeros, "Zeros."},
    {"shape_assertion", rp_setup_assertion, "Ends the run if its first operand is false."},
    {"xla_ffi_python_cpu_callback xla_ffi_python_gpu_callback xla_python_cpu_callback "
     "xla_python_gpu_callback xla_ffi_partitioned_python_cpu_callback "
     "xla_ffi_partitioned_python_gpu_callback",
     rp_setup_nothing, "Skipped, with a warning, if it returns no array; otherwise refused."},
    {"lapack_[sdcz]getrf_ffi cusolver_getrf_ffi", rp_setup_getrf, "LU factors."},
    {"lapack_[sdcz]potrf_ffi cusolver_potrf_ffi", rp_setup_potrf, "Cholesky factor."},
    {"lapack_[sdcz]geqrf_ffi cusolver_geqrf_ffi", rp_setup_geqrf, "QR factors."},
    {"lapack_[sdcz]geqp3_ffi cuhybrid_geqp3", rp_setup_geqp3, "QR factors with column pivots."},
    {"lapack_[sd]orgqr_ffi lapack_[cz]ungqr_ffi cusolver_orgqr_ffi", rp_setup_orgqr,
     "Q from its reflectors."},
    {"lapack_[sd]ormqr_ffi lapack_[cz]unmqr_ffi cusolver_ormqr_ffi", rp_setup_ormqr,
     "A product with Q, from its reflectors."},
    {"lapack_[sdcz]trsm_ffi", rp_setup_trsm, "Triangular solve."},
    {"lapack_[sdcz]gtsv_ffi cusparse_gtsv2_ffi", rp_setup_gtsv, "Tridiagonal solve."},
    {"cusolver_syrk_ffi", rp_setup_syrk, "A matrix times its transpose."},
    {"lapack_[sdcz]gesdd_ffi cusolver_gesdd_ffi", rp_setup_gesdd, "SVD, by divide and conquer."},
    {"lapack_[sdcz]gesvd_ffi cusolver_gesvd_ffi", rp_setup_gesvd, "SVD, by QR iteration."},
    {"cusolver_gesvdj_ffi cusolver_gesvdp_ffi", rp_setup_gesvdj,
     "SVD, by divide and conquer, giving V and not its adjoint."},
    {"lapack_[sd]syevd_ffi lapack_[cz]heevd_ffi cusolver_syevd_ffi", rp_setup_syevd,
     "Symmetric or Hermitian eigenproblem."},
    {"Qr", rp_setup_geqrf, "QR factors, as XLA's own libraries and TensorFlow ask for them."},
    {"ProductOfElementaryHouseholderReflectors", rp_setup_orgqr, "Q from the reflectors of `Qr`."},
    {"Eigh", rp_setup_eigh,
     "Symmetric or Hermitian eigenproblem, always sorted. A vector's sign may differ from XLA's."},
    {"lapack_[sdcz]geev_ffi cuhybrid_eig_real cuhybrid_eig_comp", rp_setup_geev,
     "General eigenproblem."},
    {"cusolver_geev_ffi", rp_setup_packed_geev,
     "General eigenproblem, with a real matrix's vectors packed in pairs."},
    {"lapack_[sdcz]gees_ffi", rp_setup_gees, "Schur form, unsorted."},
    {"lapack_[sdcz]gehrd_ffi", rp_setup_gehrd, "Hessenberg form."},
    {"lapack_[sd]sytrd_ffi lapack_[cz]hetrd_ffi cusolver_sytrd_ffi", rp_setup_sytrd,
     "Tridiagonal form."},
    {"tridiagonal_solve_perturbed_ffi cu_tridiagonal_solve_perturbed", rp_setup_perturbed_solve,
     "Tridiagonal solve that nudges a singular matrix. Needs no LAPACK."},
    {"cpu_csr_sparse_dense_ffi", rp_setup_sparse_product,
     "A sparse matrix times a dense array. Needs no LAPACK."},
    {"cu_lu_pivots_to_permutation", rp_setup_pivots_to_permutation,
     "The permutation that a list of row exchanges makes. Needs no LAPACK."},
    {"cu_cholesky_update_ffi", rp_setup_cholesky_update,
     "Rank-one update of a Cholesky factor. Needs no LAPACK."},
    {"cu_threefry2x32_ffi", rp_setup_threefry, "JAX's random bits. Needs no LAPACK."},
};

const rp_builtin *rp_builtin_at(size_t index) {
  return index < RP_COUNT(builtins) ? &builtins[index] : NULL;
}

bool rp_builtin_leaves_layouts_open(const char *target) {
  return strcmp(target, "Qr") == 0 || strcmp(target, "Eigh") == 0 ||
         strcmp(target, "ProductOfElementaryHouseholderReflectors") == 0;
}

static rp_type type_of_letter(char letter) {
  switch (letter) {
  case 's': return RP_TYPE_F32;
  case 'd': return RP_TYPE_F64;
  case 'c': return RP_TYPE_C64;
  default: return RP_TYPE_C128;
  }
}

/* Whether `target` is the first of `names`. */
static bool matches(const char *names, const char *target, rp_setup *setup) {
  setup->named_type = RP_TYPE_INVALID;
  setup->for_gpu = strncmp(names, "cu", 2) == 0;
  if (setup->for_gpu && strncmp(target, "hip", 3) == 0) {
    names += 2;
    target += 3;
  }
  for (; *names && *names != ' '; names++, target++) {
    if (*names == '[') {
      size_t letters = strcspn(++names, "]");
      if (!memchr(names, *target, letters)) return false;
      setup->named_type = type_of_letter(*target);
      names += letters;
    } else if (*names != *target) {
      return false;
    }
  }
  return !*target;
}

rp_setup_fn *rp_builtin_find(const char *target, rp_setup *setup) {
  for (size_t i = 0; i < RP_COUNT(builtins); i++)
    for (const char *name = builtins[i].names; name; name = strchr(name, ' ')) {
      name += *name == ' ';
      if (matches(name, target, setup)) return builtins[i].setup;
    }
  return NULL;
}
