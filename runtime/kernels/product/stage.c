/* Brings operands to the arithmetic's type, padded and dilated, and the result back from it. */
#include "runtime/kernels/product/block.h"

#define ELEMENTS_PER_TASK 32768

typedef struct {
  const rp_staging *staging;
  const rp_staged_dim *dims;
  const char *from;
  char *to;
  int64_t from_size, to_size; /* of an element */
  int64_t per_task;           /* lines, or elements if nothing is padded */
} stage_job;

/* Turns `count` complex numbers into matrices in place, from the last to the first. */
static void expand_to_matrices(char *data, int64_t count, size_t part) {
  for (int64_t i = count - 1; i >= 0; i--) {
    unsigned char matrix[32];
    memcpy(matrix, data + i * 2 * part, 2 * part);
    memcpy(matrix + 2 * part, matrix + part, part);
    memcpy(matrix + 3 * part, matrix, part);
    matrix[3 * part - 1] ^= 0x80; /* the sign, on a little-endian host */
    memcpy(data + i * 4 * part, matrix, 4 * part);
  }
}

static void copy_elements(const stage_job *job, int64_t source, int64_t target, int64_t count) {
  char *to = job->to + target * job->to_size;
  rp_convert_run(&job->staging->conversion, job->from + source * job->from_size, to, count);
  if (!job->staging->as_matrices) return;
  if (job->to_size == 16)
    expand_to_matrices(to, count, 4);
  else
    expand_to_matrices(to, count, 8);
}

static void zero_elements(const stage_job *job, int64_t target, int64_t count) {
  memset(job->to + target * job->to_size, 0, (size_t)(count * job->to_size));
}

/* The source's index that a staged one stands for, or -1 for padding and holes. */
static int64_t source_index(const rp_staged_dim *dim, int64_t j) {
  if (dim->window) j = j / dim->window * dim->stride + j % dim->window * dim->window_dilation;
  if (j < dim->low) return -1;
  uint64_t place = (uint64_t)j - (uint64_t)dim->low, dilation = (uint64_t)dim->base_dilation;
  if (dilation > 1) {
    if (place % dilation) return -1;
    place /= dilation;
  }
  return place < (uint64_t)dim->source_size ? (int64_t)place : -1;
}

static void stage_line(const stage_job *job, int64_t line) {
  const rp_staged_dim *last = &job->dims[job->staging->dim_count - 1];
  int64_t run = job->staging->run, target = line * last->size * run, source = 0;
  for (int d = job->staging->dim_count - 2; d >= 0; d--) {
    int64_t index = source_index(&job->dims[d], line % job->dims[d].size);
    if (index < 0) {
      zero_elements(job, target, last->size * run);
      return;
    }
    source += index * job->dims[d].source_stride;
    line /= job->dims[d].size;
  }
  bool is_shifted = !last->window && last->base_dilation == 1;
  for (int64_t j = 0, count; j < last->size; j += count) {
    int64_t index = source_index(last, j);
    count = index >= 0 && is_shifted ? last->source_size - index : 1;
    if (count > last->size - j) count = last->size - j;
    if (index < 0)
      zero_elements(job, target + j * run, run);
    else
      copy_elements(job, source + index * run, target + j * run, count * run);
  }
}

static int64_t items_of(const rp_staging *staging) {
  return staging->dim_count ? staging->lines : staging->run;
}

static void stage_task(const void *context, int64_t task, int worker) {
  (void)worker;
  const stage_job *job = context;
  int64_t first = task * job->per_task, count = items_of(job->staging) - first;
  if (count > job->per_task) count = job->per_task;
  if (!job->staging->dim_count)
    copy_elements(job, first, first, count);
  else
    for (int64_t i = 0; i < count; i++) stage_line(job, first + i);
}

static void run_staging(const rp_call *call, const rp_staging *staging, const void *from,
                        void *to) {
  stage_job job = {.staging = staging,
                   .dims = (const rp_staged_dim *)rp_product_axes(call->params, RP_AXES_LISTS),
                   .from = from,
                   .to = to,
                   .from_size = staging->conversion.sizes[0],
                   .to_size = staging->conversion.sizes[1] << staging->as_matrices,
                   .per_task = ELEMENTS_PER_TASK};
  if (staging->dim_count)
    job.per_task = 1 + ELEMENTS_PER_TASK / (job.dims[staging->dim_count - 1].size * staging->run);
  rp_run_tasks(call->host, stage_task, &job, rp_pieces(items_of(staging), job.per_task));
}

const void *rp_stage_operand(const rp_call *call, int operand) {
  const rp_staging *staging = &((const rp_product_params *)call->params)->staging[operand];
  char *staged = call->scratch + staging->scratch_start;
  run_staging(call, staging, call->buffers[operand], staged);
  return staged;
}

void rp_unstage_result(const rp_call *call) {
  const rp_staging *staging = &((const rp_product_params *)call->params)->staging[2];
  run_staging(call, staging, call->scratch + staging->scratch_start, call->buffers[2]);
}
