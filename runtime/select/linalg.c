/* cholesky and triangular-solve. */
#include "runtime/kernels/triangular.h"
#include "runtime/select/convert.h"

static int parts_of(rp_type type) { return rp_type_kind_of(type) == RP_KIND_COMPLEX ? 2 : 1; }

static int64_t room_for(int64_t elements, rp_type type) {
  return (elements * parts_of(type) + 7) / 8 * 64;
}

static rp_kernel select_cholesky(const rp_instr *instr, rp_round_trip type, rp_arena *arena) {
  const rp_shape *a = &instr->shape;
  int64_t order = a->dims[a->count - 1];
  rp_cholesky_params *params = RP_NEW(arena, rp_cholesky_params, 1);
  *params = (rp_cholesky_params){.type = type,
                                 .parts = parts_of(a->type),
                                 .batch = rp_shape_elements(a) / (order * order),
                                 .order = order,
                                 .lower = instr->attr.triangular.lower,
                                 .worker_scratch = room_for(order * order, a->type)};
  return (rp_kernel){rp_cholesky_kernel, "rp_cholesky_kernel", params, sizeof *params,
                     .worker_scratch = (uint64_t)params->worker_scratch};
}

static rp_kernel select_solve(const rp_instr *instr, rp_round_trip type, rp_arena *arena) {
  const rp_shape *a = &instr->operands[0]->shape, *b = &instr->shape;
  int64_t order = a->dims[a->count - 1], batch = rp_shape_elements(a) / (order * order);
  int64_t sides = rp_shape_elements(b) / (batch * order);
  /* x op(a) = b is transpose(op(a)) transpose(x) = transpose(b). */
  bool left = instr->attr.triangular.left_side;
  rp_transpose op = instr->attr.triangular.transpose_a;
  bool transposed = (op == RP_TRANSPOSE || op == RP_ADJOINT) == left;
  bool widens = a->type != RP_TYPE_F64 && a->type != RP_TYPE_C128;
  rp_solve_params *params = RP_NEW(arena, rp_solve_params, 1);
  *params =
      (rp_solve_params){.type = type,
                        .parts = parts_of(a->type),
                        .batch = batch,
                        .order = order,
                        .sides = sides,
                        .a_row = transposed ? 1 : order,
                        .a_column = transposed ? order : 1,
                        .b_row = left ? sides : 1,
                        .b_side = left ? 1 : order,
                        .lower = instr->attr.triangular.lower != transposed,
                        .conjugate = op == RP_ADJOINT,
                        .unit_diagonal = instr->attr.triangular.unit_diagonal,
                        .widens = widens,
                        .shared_scratch = widens ? room_for(rp_shape_elements(a), a->type) : 0,
                        .worker_scratch = room_for(order * RP_MIN(sides, RP_SOLVE_SIDES), a->type)};
  return (rp_kernel){rp_triangular_solve_kernel,
                     "rp_triangular_solve_kernel",
                     params,
                     sizeof *params,
                     .scratch = (uint64_t)params->shared_scratch,
                     .worker_scratch = (uint64_t)params->worker_scratch};
}

rp_status rp_select_linalg(const rp_instr *instr, const rp_selector *selector, rp_kernel *out) {
  if (rp_shape_elements(&instr->operands[0]->shape) > INT64_C(1) << 56)
    return rp_fail(selector->env, RP_NO_MEMORY, "the matrices are too large to convert");
  rp_round_trip type;
  rp_type wide = parts_of(instr->shape.type) == 2 ? RP_TYPE_C128 : RP_TYPE_F64;
  RP_TRY(rp_select_round_trip(instr->shape.type, wide, selector, &type));
  *out =
      (instr->op == RP_OP_CHOLESKY ? select_cholesky : select_solve)(instr, type, selector->arena);
  return RP_OK;
}
