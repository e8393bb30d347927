/* A group of nests as a C function: its tiles, its local arrays, and the tasks that run it. */
#include <inttypes.h>
#include <string.h>

#include "runtime/cpu/nest.h"
#include "runtime/select/scalar.h"

enum {
  TILE_BYTES = 24 << 10, /* that a tile's nests touch, so that they meet in the first-level cache */
  VECTOR_ROWS = 64,      /* the least tile along an axis that is vectorized */
  TASK_WORK = 1 << 15,   /* the least that is worth handing to another thread */
  MOST_TASKS = 256,
  MOST_SCATTER_TASKS = 8,
  STACK_BYTES = 256, /* the largest local array that is not in the scratch */
  INLINED_TEXT = 1 << 16
};

static bool is_local(const rp_array *array) { return array->read_inside && !array->escapes; }

static uint64_t bytes_of(const rp_array *array) { return rp_shape_bytes(&array->instr->shape); }

/* Each task of a scatter reads all the indices, so it has no more than there are threads. */
static int64_t tasks_for(const rp_c_source *source, const rp_group *group) {
  int64_t most = group->nests.at[0]->row ? RP_MIN(source->workers, MOST_SCATTER_TASKS) : MOST_TASKS;
  return (int64_t)RP_MAX(RP_MIN(group->work / TASK_WORK, (double)most), 1);
}

static int64_t choose_tile(const rp_group *group, int64_t tasks) {
  double bytes = 0;
  for (int i = 0; i < group->computes.count; i++)
    if (group->computes.at[i]->escapes || group->computes.at[i]->read_inside)
      bytes += (double)bytes_of(group->computes.at[i]);
  for (int i = 0; i < group->inputs.count; i++) bytes += (double)bytes_of(group->inputs.at[i]);
  int nests = 0, deepest = 0;
  bool across = false;
  for (int n = 0; n < group->nests.count; n++) {
    const rp_nest *nest = group->nests.at[n];
    if (nest->stores.count == 0) continue;
    nests++;
    deepest = RP_MAX(deepest, nest->loop_count);
    across |= nest->loop_count > 1 && nest->tiled == nest->loop_count - 1;
  }
  int64_t rows = group->rows, tile = (rows + tasks - 1) / tasks;
  if (group->nests.at[0]->row) return tile;
  if (nests > 1) tile = (int64_t)RP_MIN((double)tile, TILE_BYTES / bytes * (double)rows);
  int64_t grain = across || deepest == 1 ? VECTOR_ROWS : 1;
  tile = RP_MAX(tile / grain, 1) * grain;
  /* Loops of a fixed length need no code for their remainders. */
  for (int64_t even = tile, tries = 0; even > tile / 2 && tries < 1024; even -= grain, tries++)
    if (rows % even == 0) return even;
  return RP_MIN(tile, rows);
}

static const char *name_array(rp_c_kernel *kernel, const rp_array *array, const char *prefix,
                              int number) {
  rp_c_source *source = kernel->source;
  char *name = rp_arena_format(source->arena, "%s%d", prefix, number);
  *rp_map_slot(&kernel->names, source->arena, &array, sizeof array) = name;
  source->headers |= rp_scalar_type_headers(array->instr->shape.type);
  return name;
}

static const char *type_of(const rp_array *array) {
  return rp_storage_c_type(array->instr->shape.type);
}

static void write_parameters(rp_c_kernel *kernel) {
  const rp_group *group = kernel->group;
  rp_buffer *piece = &kernel->source->piece;
  rp_buffer_text(piece, "(int64_t first, int64_t end, char *restrict scratch");
  for (int i = 0; i < group->inputs.count; i++)
    rp_buffer_format(piece, ", const %s *restrict %s", type_of(group->inputs.at[i]),
                     name_array(kernel, group->inputs.at[i], "in", i));
  for (int i = 0; i < group->outputs.count; i++)
    rp_buffer_format(piece, ", %s *restrict %s", type_of(group->outputs.at[i]),
                     name_array(kernel, group->outputs.at[i], "out", i));
  rp_c_line(kernel->source, ") {");
}

/* Returns the bytes of scratch that they take. */
static uint64_t write_locals(rp_c_kernel *kernel) {
  const rp_group *group = kernel->group;
  uint64_t scratch = 0;
  for (int i = 0; i < group->computes.count; i++) {
    const rp_array *array = group->computes.at[i];
    if (!is_local(array)) continue;
    uint64_t bytes = group->rows ? bytes_of(array) / group->rows * kernel->tile : bytes_of(array);
    const char *name = name_array(kernel, array, "t", i), *type = type_of(array);
    if (bytes <= STACK_BYTES) {
      rp_c_line(kernel->source, "%s %s[%" PRIu64 "];", type, name,
                bytes / rp_type_size(array->instr->shape.type));
    } else {
      rp_c_line(kernel->source, "%s *restrict %s = (void *)(scratch + %" PRIu64 ");", type, name,
                scratch);
      scratch = rp_size_after(scratch, bytes);
    }
  }
  return scratch;
}

rp_fusion *rp_c_emit_group(const rp_group *group, void *context) {
  rp_c_source *source = context;
  rp_c_kernel kernel = {.source = source,
                        .group = group,
                        .tile = group->rows ? choose_tile(group, tasks_for(source, group)) : 0};
  rp_c_function made = {.buffer_count = group->inputs.count + group->outputs.count,
                        .rows = group->rows,
                        .tile = kernel.tile,
                        .tasks = 1,
                        .tiny = true};
  if (group->rows)
    made.tasks = RP_MIN(tasks_for(source, group), (group->rows + kernel.tile - 1) / kernel.tile);
  write_parameters(&kernel);
  if (group->rows)
    rp_c_line(source, "/* %" PRId64 " rows, %" PRId64 " to a tile, in %" PRId64 " tasks */",
              made.rows, made.tile, made.tasks);
  made.scratch = write_locals(&kernel);
  for (int n = 0; n < group->nests.count; n++) {
    if (group->nests.at[n]->stores.count == 0) continue;
    rp_c_emit_nest(&kernel, group->nests.at[n]);
    made.tiny &= group->nests.at[n]->loop_count == 0;
  }
  rp_c_line(source, "}");
  made.text = rp_c_take_piece(source);

  void **known = rp_map_slot(&source->functions, source->arena, made.text, strlen(made.text));
  if (!*known) {
    made.number = source->function_count++;
    *known = rp_arena_copy(source->arena, &made, 1, sizeof made);
  }
  rp_c_fusion *fusion = RP_NEW(source->arena, rp_c_fusion, 1);
  fusion->function = *known;
  fusion->fusion.operations = (uint64_t)RP_MIN(group->work, (double)RP_SIZE_CEILING);
  fusion->fusion.kernel = (rp_kernel){.name = "fused", .in_place = group->in_place};
  *(made.tasks > 1 ? &fusion->fusion.kernel.worker_scratch : &fusion->fusion.kernel.scratch) =
      made.scratch;
  return &fusion->fusion;
}

static void write_entry(rp_buffer *code, const rp_c_function *f) {
  int64_t tiles = f->rows ? (f->rows + f->tile - 1) / f->tile : 1;
  rp_buffer_format(code,
                   "static void t%d(const void *context, int64_t task, int worker) {\n"
                   "  const rp_call *call = context;\n"
                   "  for (int64_t tile = task * %" PRId64 " / %" PRId64
                   "; tile < (task + 1) * %" PRId64 " / %" PRId64 "; tile++) {\n"
                   "    const int64_t first = tile * %" PRId64 ", end = first + %" PRId64 ";\n"
                   "    k%d(first, end < %" PRId64 " ? end : %" PRId64
                   ", call->scratch + worker * INT64_C(%" PRIu64 ")",
                   f->entry, tiles, f->tasks, tiles, f->tasks, f->tile, f->tile, f->number, f->rows,
                   f->rows, f->scratch);
  for (int i = 0; i < f->buffer_count; i++) rp_buffer_format(code, ", call->buffers[%d]", i);
  rp_buffer_format(code, ");\n  }\n}\nstatic int e%d(const rp_call *call) {\n", f->entry);
  if (f->tasks > 1)
    rp_buffer_format(code, "  call->host->parallel(call->host, t%d, call, %" PRId64 ");\n",
                     f->entry, f->tasks);
  else
    rp_buffer_format(code, "  t%d(call, 0, 0);\n", f->entry);
  rp_buffer_text(code, "  return 0;\n}\n");
}

void rp_c_need_function(rp_c_source *source, rp_c_function *function, bool entry) {
  /* Inlined in a loop, a tiny function keeps that loop's state in registers. */
  bool inlined = function->tiny && !entry && strlen(function->text) < INLINED_TEXT;
  if (!function->written)
    rp_buffer_format(&source->code, "static %s void k%d%s",
                     inlined ? "inline __attribute__((always_inline))"
                             : "__attribute__((noinline))",
                     function->number, function->text);
  function->written = true;
  if (!entry || function->has_entry) return;
  function->has_entry = true;
  function->entry = source->entry_count++;
  write_entry(&source->code, function);
}
