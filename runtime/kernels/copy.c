#include "runtime/kernels/copy.h"

#include <string.h>

/* The bytes that a task moves. */
#define RP_COPY_GRAIN (4 * RP_GRAIN)

rp_axis rp_axes_offsets(const rp_axis *axes, int64_t rank, int64_t steps) {
  rp_axis at = {0};
  for (int64_t d = rank - 1; d >= 0 && steps; d--) {
    const int64_t index = d ? steps % axes[d].size : steps;
    steps = d ? steps / axes[d].size : 0;
    at.from += index * axes[d].from;
    at.to += index * axes[d].to;
  }
  return at;
}

void rp_axes_walk(const rp_axis *axes, int64_t rank, int64_t first, int64_t count,
                  int64_t *restrict from, int64_t *restrict to) {
  const rp_axis one = {1, 0, 0};
  const rp_axis last = rank > 0 ? axes[rank - 1] : one, outer = rank > 1 ? axes[rank - 2] : one;
  for (int64_t done = 0; done < count;) {
    /* Division finds the place once for each sweep of the last two axes. */
    const int64_t line = (first + done) / last.size;
    int64_t column = (first + done) % last.size;
    rp_axis at = rp_axes_offsets(axes, rank - 1, line);
    for (int64_t row = line % outer.size; row < outer.size && done < count; row++) {
      const int64_t length = rp_least(last.size - column, count - done);
      int64_t source = at.from + column * last.from, target = at.to + column * last.to;
      for (int64_t i = done; i < done + length; i++, source += last.from, target += last.to) {
        from[i] = source;
        to[i] = target;
      }
      done += length;
      column = 0;
      at.from += outer.from;
      at.to += outer.to;
    }
  }
}

RP_SIZED fill_sized(int64_t size, int64_t count, const char *restrict value, char *restrict out) {
  /* Where each memcpy is a call, later ones repeat what is already there. */
  const int64_t singly = __builtin_constant_p(size) ? count : rp_least(count, 4);
  for (int64_t i = 0; i < singly; i++) memcpy(out + i * size, value, (size_t)size);
  for (int64_t done = singly; done < count; done *= 2)
    memcpy(out + done * size, out, (size_t)(rp_least(done, count - done) * size));
}

void rp_fill(int64_t size, int64_t count, const void *value, void *out) {
  RP_BY_SIZE(fill_sized, size, count, value, out)
}

void rp_fill_in_parallel(const rp_host *host, int64_t size, int64_t count, const void *value,
                         void *out) {
  const rp_axis all = {count, 0, size};
  if (count > 0) rp_copy_along(host, size, &all, 1, value, out);
}

RP_SIZED move_sized(int64_t bytes, int64_t size, int64_t count, const char *restrict in,
                    const int64_t *from, char *restrict out, const int64_t *to) {
  if (!to)
    for (int64_t i = 0; i < count; i++)
      memcpy(out + i * bytes, in + from[i] * bytes, (size_t)bytes);
  else if (!from)
    for (int64_t i = 0; i < count; i++) memcpy(out + to[i] * bytes, in + i * bytes, (size_t)bytes);
  else
    for (int64_t i = 0; i < count; i++)
      memcpy(out + to[i] * size, in + from[i] * size, (size_t)bytes);
}

void rp_move_listed(int64_t size, int64_t run, int64_t count, const void *in, const int64_t *from,
                    void *out, const int64_t *to){
    RP_BY_SIZE(move_sized, size *run, size, count, in, from, out, to)}

RP_SIZED tile_sized(int64_t size, rp_axis rows, rp_axis columns, const char *restrict in,
                    char *restrict out) {
  for (int64_t r = 0; r < rows.size; r++) {
    const char *source = in + r * rows.from;
    char *target = out + r * rows.to;
    if (columns.to == size && columns.from == size)
      memcpy(target, source, (size_t)(columns.size * size));
    else if (columns.to == size && columns.from == 0)
      fill_sized(size, columns.size, source, target);
    else
      _Pragma("GCC unroll 4") for (int64_t c = 0; c < columns.size; c++)
          memcpy(target + c * columns.to, source + c * columns.from, (size_t)size);
  }
}

typedef uint32_t four_words __attribute__((vector_size(16), aligned(1), may_alias));
#ifdef __clang__
#define RP_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define RP_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (four_words){__VA_ARGS__})
#endif

/* Transposes four lines of four elements of four bytes. */
static inline void transpose_square(const char *in, int64_t from, char *out, int64_t to) {
  const four_words a = *(const four_words *)in, b = *(const four_words *)(in + from);
  const four_words c = *(const four_words *)(in + 2 * from),
                   d = *(const four_words *)(in + 3 * from);
  const four_words ab_low = RP_SHUFFLE(a, b, 0, 4, 1, 5), ab_high = RP_SHUFFLE(a, b, 2, 6, 3, 7);
  const four_words cd_low = RP_SHUFFLE(c, d, 0, 4, 1, 5), cd_high = RP_SHUFFLE(c, d, 2, 6, 3, 7);
  *(four_words *)out = RP_SHUFFLE(ab_low, cd_low, 0, 1, 4, 5);
  *(four_words *)(out + to) = RP_SHUFFLE(ab_low, cd_low, 2, 3, 6, 7);
  *(four_words *)(out + 2 * to) = RP_SHUFFLE(ab_high, cd_high, 0, 1, 4, 5);
  *(four_words *)(out + 3 * to) = RP_SHUFFLE(ab_high, cd_high, 2, 3, 6, 7);
}

static void copy_tile(int64_t size, rp_axis rows, rp_axis columns, const char *in, char *out) {
  if (size == 4 && rows.from == 4 && columns.to == 4 && columns.size % 4 == 0)
    for (; rows.size >= 4; rows.size -= 4, in += 16, out += 4 * rows.to)
      for (int64_t c = 0; c < columns.size; c += 4)
        transpose_square(in + c * columns.from, columns.from, out + 4 * c, rows.to);
  const int turn = columns.size < 8 && rows.size > columns.size; /* the long way is quicker */
  RP_BY_SIZE(tile_sized, size, turn ? columns : rows, turn ? rows : columns, in, out)
}

typedef struct {
  const char *in;
  char *out;
  const rp_axis *outer;
  int64_t size, outer_rank, tiles, tiles_per_task;
  rp_axis rows, columns;
  int64_t height, width, down, across; /* a tile's size, and how many tiles there are each way */
} tiled_copy;

static void copy_task(const void *context, int64_t task, int worker) {
  const tiled_copy *c = context;
  const int64_t first = task * c->tiles_per_task,
                end = rp_least(first + c->tiles_per_task, c->tiles);
  int64_t plane = first / c->across / c->down;
  int64_t row = first / c->across % c->down * c->height, column = first % c->across * c->width;
  rp_axis at = rp_axes_offsets(c->outer, c->outer_rank, plane), rows = c->rows,
          columns = c->columns;
  (void)worker;
  for (int64_t tile = first; tile < end; tile++) {
    rows.size = rp_least(c->height, c->rows.size - row);
    columns.size = rp_least(c->width, c->columns.size - column);
    copy_tile(c->size, rows, columns, c->in + (at.from + row * rows.from + column * columns.from),
              c->out + (at.to + row * rows.to + column * columns.to));
    if ((column += c->width) < c->columns.size) continue;
    column = 0;
    if ((row += c->height) < c->rows.size) continue;
    row = 0;
    at = rp_axes_offsets(c->outer, c->outer_rank, ++plane);
  }
}

static void copy_in_tiles(const rp_host *host, tiled_copy c) {
  const int64_t size = c.size;
  /* Each column of a transposed tile is another cache line of the source. */
  const int transposed = c.rows.from != 0 && c.rows.from < c.columns.from && c.columns.from >= 64;
  c.width = rp_least(c.columns.size, transposed ? 16 : rp_most(RP_COPY_GRAIN / size, 1));
  c.height = rp_least(c.rows.size, rp_most((transposed ? 4096 : 16384) / (c.width * size), 1));
  c.across = rp_pieces(c.columns.size, c.width);
  c.down = rp_pieces(c.rows.size, c.height);
  c.tiles = c.across * c.down;
  for (int64_t d = 0; d < c.outer_rank; d++) c.tiles *= c.outer[d].size;
  c.tiles_per_task = rp_pieces(RP_COPY_GRAIN, c.width * c.height * size);
  rp_run_tasks(host, copy_task, &c, rp_pieces(c.tiles, c.tiles_per_task));
}

void rp_copy_along(const rp_host *host, int64_t size, const rp_axis *axes, int64_t rank,
                   const void *in, void *out) {
  if (rank == 0) {
    memcpy(out, in, (size_t)size);
    return;
  }
  const rp_axis rows = rank > 1 ? axes[rank - 2] : (rp_axis){1, 0, 0}, columns = axes[rank - 1];
  if (rank <= 2 && rows.size * columns.size * size <= 16384)
    copy_tile(size, rows, columns, in, out);
  else
    copy_in_tiles(host, (tiled_copy){in, out, axes, size, rp_most(rank - 2, 0), .rows = rows,
                                     .columns = columns});
}
