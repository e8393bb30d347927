/* A matrix in compressed sparse rows times a dense one, or a vector. The operands are the values,
 * where each row starts among them, their columns, and the dense array. */
#include <complex.h>
#include <string.h>

#include "runtime/custom/setup.h"
#include "runtime/kernels/support.h"

/* Adds values[entry] times one row to another. */
typedef void add_row_fn(void *sums, const void *values, int64_t entry, const void *row,
                        int64_t width);
#define ADD_ROW(name, type)                                                                        \
  static void name(void *sums, const void *values, int64_t entry, const void *row,                 \
                   int64_t width) {                                                                \
    const type factor = ((const type *)values)[entry];                                             \
    for (int64_t j = 0; j < width; j++) ((type *)sums)[j] += factor * ((const type *)row)[j];      \
  }
ADD_ROW(add_s32, uint32_t)
ADD_ROW(add_s64, uint64_t)
ADD_ROW(add_f32, float)
ADD_ROW(add_f64, double)
ADD_ROW(add_c64, float complex)
ADD_ROW(add_c128, double complex)

static add_row_fn *const adders[RP_TYPE_END] = {
    [RP_TYPE_S32] = add_s32, [RP_TYPE_S64] = add_s64, [RP_TYPE_F32] = add_f32,
    [RP_TYPE_F64] = add_f64, [RP_TYPE_C64] = add_c64, [RP_TYPE_C128] = add_c128};

typedef struct {
  add_row_fn *add_row;
  int64_t rows, columns, entries, width, row_bytes, rows_per_task;
  bool wide_indices;
} sparse_params;

static int64_t index_at(const sparse_params *params, const void *indices, int64_t i) {
  return params->wide_indices ? ((const int64_t *)indices)[i] : ((const int32_t *)indices)[i];
}

/* An entry that is out of range is padding. */
static void multiply_rows(const void *context, int64_t task, int worker) {
  (void)worker;
  const rp_call *call = context;
  const sparse_params *params = call->params;
  int64_t last = rp_least((task + 1) * params->rows_per_task, params->rows);
  for (int64_t row = task * params->rows_per_task; row < last; row++) {
    void *sums =
        memset((char *)call->buffers[4] + row * params->row_bytes, 0, (size_t)params->row_bytes);
    int64_t end = rp_least(index_at(params, call->buffers[1], row + 1), params->entries);
    for (int64_t entry = rp_most(index_at(params, call->buffers[1], row), 0); entry < end;
         entry++) {
      int64_t column = index_at(params, call->buffers[2], entry);
      if (column >= 0 && column < params->columns)
        params->add_row(sums, call->buffers[0], entry,
                        (char *)call->buffers[3] + column * params->row_bytes, params->width);
    }
  }
}

static int multiply(const rp_call *call) {
  const sparse_params *params = call->params;
  if (params->width)
    rp_run_tasks(call->host, multiply_rows, call, rp_pieces(params->rows, params->rows_per_task));
  return 0;
}

void rp_setup_sparse_product(rp_setup *setup) {
  if (!rp_require(setup, setup->operand_count == 4 && setup->result_count == 1,
                  "it takes four arrays and gives one"))
    return;
  const rp_shape *values = setup->arrays, *starts = values + 1, *columns = values + 2;
  const rp_shape *dense = values + 3, *result = values + 4;
  rp_require(setup,
             adders[values->type] && dense->type == values->type && result->type == values->type &&
                 (starts->type == RP_TYPE_S32 || starts->type == RP_TYPE_S64) &&
                 columns->type == starts->type,
             "it takes values of one type, 32 bits wide or more, and s32 or s64 indices");
  bool fits = (dense->count == 1 || dense->count == 2) && result->count == dense->count &&
              (dense->count == 1 || dense->dims[1] == result->dims[1]) &&
              rp_shape_elements(starts) - 1 == result->dims[0] &&
              rp_shape_elements(columns) == rp_shape_elements(values);
  if (!rp_require(setup, fits, "its shapes are not those of a sparse matrix times %s",
                  rp_shape_brief(dense).text))
    return;
  sparse_params *params = RP_NEW(setup->selector->arena, sparse_params, 1);
  *params = (sparse_params){.add_row = adders[values->type],
                            .rows = result->dims[0],
                            .columns = dense->dims[0],
                            .entries = rp_shape_elements(values),
                            .width = dense->count == 2 ? dense->dims[1] : 1,
                            .wide_indices = starts->type == RP_TYPE_S64};
  params->row_bytes = params->rows ? (int64_t)rp_shape_bytes(result) / params->rows : 0;
  params->rows_per_task =
      1 + RP_GRAIN / (1 + params->entries / rp_most(params->rows, 1)) / rp_most(params->width, 4);
  setup->kernel = (rp_kernel){.run = multiply, .params = params, .params_size = sizeof *params};
}
