/* LAPACK's direct factorizations and solves. */
#include <string.h>

#include "runtime/custom/batched.h"

static void getrf(rp_problem *x) {
  const rp_batch *b = x->batch;
  RP_FORTRAN(b->routine, &b->m, &b->n, x->at[1], RP_LEADING(b->m), x->at[2], x->at[3]);
}

void rp_setup_getrf(rp_setup *setup) {
  rp_batch batch = {0};
  rp_bind(setup, &batch, "Tmn > 0 Ik I");
  rp_solve_with(setup, &batch, getrf, "getrf", NULL);
}

static void potrf(rp_problem *x) {
  const rp_batch *b = x->batch;
  RP_FORTRAN(b->routine, &b->option[0], &b->n, x->at[1], RP_LEADING(b->n), x->at[2]);
}

void rp_setup_potrf(rp_setup *setup) {
  rp_batch batch = {.option = {rp_triangle_attribute(setup)}};
  rp_bind(setup, &batch, "Tnn > 0 I");
  rp_solve_with(setup, &batch, potrf, "potrf", NULL);
}

static void geqrf(rp_problem *x) {
  const rp_batch *b = x->batch;
  RP_FORTRAN(b->routine, &b->m, &b->n, x->at[1], RP_LEADING(b->m), x->at[2], x->work, &x->work_size,
             &x->info);
}

void rp_setup_geqrf(rp_setup *setup) {
  rp_batch batch = {.asks_for_work = true};
  rp_bind(setup, &batch, "Tmn > 0 Tk");
  rp_solve_with(setup, &batch, geqrf, "geqrf", NULL);
}

static void geqp3(rp_problem *x) {
  const rp_batch *b = x->batch;
  RP_FORTRAN(b->routine, &b->m, &b->n, x->at[2], RP_LEADING(b->m), x->at[3], x->at[4], x->work,
             &x->work_size, x->real_work, &x->info);
}

void rp_setup_geqp3(rp_setup *setup) {
  rp_batch batch = {.asks_for_work = true};
  rp_bind(setup, &batch, "Tmn In > 0 1 Tk");
  batch.real_work = 2 * (int64_t)batch.n;
  rp_solve_with(setup, &batch, geqp3, "geqp3", NULL);
}

static void orgqr(rp_problem *x) {
  const rp_batch *b = x->batch;
  RP_FORTRAN(b->routine, &b->m, &b->n, &b->r, x->at[2], RP_LEADING(b->m), x->at[1], x->work,
             &x->work_size, &x->info);
}

void rp_setup_orgqr(rp_setup *setup) {
  rp_batch batch = {.asks_for_work = true};
  rp_bind(setup, &batch, "Tmn Tr > 0");
  rp_require(setup, batch.m >= batch.n && batch.n >= batch.r,
             "%d reflectors cannot make a Q of %d by %d", batch.r, batch.m, batch.n);
  rp_solve_with(setup, &batch, orgqr, "orgqr", "ungqr");
}

static void ormqr(rp_problem *x) {
  const rp_batch *b = x->batch;
  /* The routine writes to the reflectors while it works. */
  if (x->work_size >= 0) memcpy(x->spare, x->at[0], b->bytes[0]);
  RP_FORTRAN(b->routine, &b->option[0], &b->option[1], &b->m, &b->n, &b->r, x->spare,
             RP_LEADING(b->option[0] == 'L' ? b->m : b->n), x->at[1], x->at[3], RP_LEADING(b->m),
             x->work, &x->work_size, &x->info);
}

void rp_setup_ormqr(rp_setup *setup) {
  bool left = rp_integer_attribute(setup, "left"),
       transpose = rp_integer_attribute(setup, "transpose");
  rp_batch batch = {.option = {left ? 'L' : 'R', 'N'}, .asks_for_work = true};
  rp_bind(setup, &batch, left ? "Tmu Tr Tmn > 2" : "Tnu Tr Tmn > 2");
  if (transpose) batch.option[1] = batch.is_complex ? 'C' : 'T';
  int rows = left ? batch.m : batch.n;
  rp_require(setup, batch.r <= rows && batch.r <= batch.u,
             "a matrix of %d by %d cannot hold %d reflectors", rows, batch.u, batch.r);
  batch.spare_bytes = (int64_t)batch.bytes[0];
  rp_solve_with(setup, &batch, ormqr, "ormqr", "unmqr");
}

static void trsm(rp_problem *x) {
  const rp_batch *b = x->batch;
  const void *one =
      b->real_size == 4 ? (const void *)(const float[]){1, 0} : (const double[]){1, 0};
  RP_FORTRAN(b->routine, &b->option[0], &b->option[1], &b->option[2], &b->option[3], &b->m, &b->n,
             b->operand_count == 3 ? x->at[2] : one, x->at[0],
             RP_LEADING(b->option[0] == 'L' ? b->m : b->n), x->at[b->operand_count],
             RP_LEADING(b->m));
}

void rp_setup_trsm(rp_setup *setup) {
  rp_batch batch = {0};
  batch.option[0] = rp_letter_attribute(setup, "side", "LR");
  batch.option[1] = rp_triangle_attribute(setup);
  batch.option[2] = rp_letter_attribute(setup, "trans_x", "NTC");
  batch.option[3] = rp_letter_attribute(setup, "diag", "NU");
  /* Earlier versions of JAX pass a scale as well. */
  static const char *const signatures[2][2] = {{"Tnn Tmn > 1", "Tmm Tmn > 1"},
                                               {"Tnn Tmn ! > 1", "Tmm Tmn ! > 1"}};
  rp_bind(setup, &batch, signatures[setup->operand_count == 3][batch.option[0] == 'L']);
  rp_solve_with(setup, &batch, trsm, "trsm", NULL);
}

/* The three diagonals have n elements each: the lower one's first, and the upper one's last, are
 * not used. */
static void solve_tridiagonal(const rp_batch *b, void *const *diagonals, void *sides, int *info) {
  if (b->n && b->r)
    RP_FORTRAN(b->routine, &b->n, &b->r, (char *)diagonals[0] + b->size, diagonals[1], diagonals[2],
               sides, &b->n, info);
}

static void gtsv(rp_problem *x) { solve_tridiagonal(x->batch, &x->at[4], x->at[7], x->at[8]); }

/* With no `info` to report a singular matrix, its solutions are NaN. */
static void gtsv_keeping_diagonals(rp_problem *x) {
  const rp_batch *b = x->batch;
  void *copies[3];
  for (int i = 0; i < 3; i++)
    copies[i] = memcpy((char *)x->spare + i * b->bytes[i], x->at[i], b->bytes[i]);
  solve_tridiagonal(b, copies, x->at[4], &x->info);
  if (x->info) memset(x->at[4], 0xff, b->bytes[4]);
}

void rp_setup_gtsv(rp_setup *setup) {
  rp_batch batch = {0};
  rp_bind(setup, &batch, setup->for_gpu ? "Tn Tn Tn Tnr > 3" : "Tn Tn Tn Tnr > 0 1 2 3 I");
  batch.spare_bytes = setup->for_gpu ? 3 * (int64_t)batch.bytes[0] : 0;
  rp_solve_with(setup, &batch, setup->for_gpu ? gtsv_keeping_diagonals : gtsv, "gtsv", NULL);
}

static void syrk(rp_problem *x) {
  const rp_batch *b = x->batch;
  RP_FORTRAN(b->routine, "U", &b->option[0], &b->n, &b->r, x->at[2], x->at[0],
             RP_LEADING(b->option[0] == 'N' ? b->n : b->r), x->at[3], x->at[4], RP_LEADING(b->n));
}

/* Its matrices are row-major, so to LAPACK they are transposed. */
void rp_setup_syrk(rp_setup *setup) {
  bool transpose = rp_integer_attribute(setup, "transpose");
  rp_batch batch = {.option = {transpose ? 'N' : 'T'}};
  rp_bind(setup, &batch, transpose ? "Trn Tnn ! ! > 1" : "Tnr Tnn ! ! > 1");
  rp_solve_with(setup, &batch, syrk, "syrk", NULL);
}
