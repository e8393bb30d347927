/* Singular value decompositions. The arrays are a, and then a, s, u, the adjoint of v, and info.
 * The option is 'A' for all the vectors, 'S' for the first min(m, n), or 'N' for none. */
#include "runtime/custom/batched.h"

static int rows_of_vt(const rp_batch *b) { return b->option[0] == 'A' ? b->n : b->k; }

static void divide_and_conquer(rp_problem *x, void *vt) {
  const rp_batch *b = x->batch;
  if (rp_may_iterate(x, x->at[1], b->m, 'A', x->at[5]))
    RP_FORTRAN(b->routine, b->option, &b->m, &b->n, x->at[1], RP_LEADING(b->m), x->at[2], x->at[3],
               RP_LEADING(b->m), vt, RP_LEADING(rows_of_vt(b)), x->work, &x->work_size,
               x->real_work, x->integer_work, x->at[5]);
}

static void gesdd(rp_problem *x) { divide_and_conquer(x, x->at[4]); }

static void gesdd_giving_v(rp_problem *x) {
  const rp_batch *b = x->batch;
  divide_and_conquer(x, x->spare);
  if (x->work_size < 0 || b->option[0] == 'N' || b->k == 0 || *(int *)x->at[5]) return;
  int64_t rows = rows_of_vt(b), parts = b->is_complex ? 2 : 1;
  for (int64_t i = 0; i < rows; i++)
    for (int64_t j = 0; j < b->n; j++)
      for (int64_t part = 0; part < parts; part++) {
        double value = rp_real_at(b, x->spare, (j * rows + i) * parts + part);
        rp_set_real(b, x->at[4], (i * b->n + j) * parts + part, part ? -value : value);
      }
}

static void gesvd(rp_problem *x) {
  const rp_batch *b = x->batch;
  if (rp_may_iterate(x, x->at[1], b->m, 'A', x->at[5]))
    RP_FORTRAN(b->routine, b->option, b->option, &b->m, &b->n, x->at[1], RP_LEADING(b->m), x->at[2],
               x->at[3], RP_LEADING(b->m), x->at[4], RP_LEADING(rows_of_vt(b)), x->work,
               &x->work_size, x->real_work, x->at[5]);
}

static rp_batch bind_svd(rp_setup *setup, bool gives_v) {
  rp_batch batch = {.asks_for_work = true};
  if (setup->for_gpu) {
    batch.option[0] = rp_integer_attribute(setup, "full_matrices") ? 'A' : 'S';
    if (!rp_integer_attribute(setup, "compute_uv")) batch.option[0] = 'N';
    /* cuSOLVER takes no wide matrix, so JAX hands it the transpose. */
    batch.is_row_major = !gives_v && rp_integer_attribute(setup, "transposed");
  } else {
    batch.option[0] = rp_letter_attribute(setup, "mode", "ASN");
  }
  if (batch.option[0] == 'N')
    rp_bind(setup, &batch, "Tmn > 0 Rk ? ? I");
  else if (batch.option[0] == 'A')
    rp_bind(setup, &batch, "Tmn > 0 Rk Tmm Tnn I");
  else
    rp_bind(setup, &batch, gives_v ? "Tmn > 0 Rk Tmk Tnk I" : "Tmn > 0 Rk Tmk Tkn I");
  return batch;
}

static void setup_divide_and_conquer(rp_setup *setup, bool gives_v) {
  rp_batch batch = bind_svd(setup, gives_v);
  int64_t k = batch.k, side = RP_MAX(batch.m, batch.n);
  batch.integer_work = 8 * k;
  batch.real_work = batch.option[0] == 'N' ? 7 * k : k * RP_MAX(5 * k + 7, 2 * side + 2 * k + 1);
  batch.spare_bytes = gives_v ? (int64_t)batch.bytes[4] : 0;
  rp_solve_with(setup, &batch, gives_v ? gesdd_giving_v : gesdd, "gesdd", NULL);
}

void rp_setup_gesdd(rp_setup *setup) { setup_divide_and_conquer(setup, false); }
void rp_setup_gesvdj(rp_setup *setup) { setup_divide_and_conquer(setup, true); }

void rp_setup_gesvd(rp_setup *setup) {
  rp_batch batch = bind_svd(setup, false);
  batch.real_work = 5 * (int64_t)batch.k;
  rp_solve_with(setup, &batch, gesvd, "gesvd", NULL);
}
