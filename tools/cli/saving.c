#include "saving.h"

#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "message.h"
#include "quantity.h"

enum { BAR_WIDTH = 30, FIRST_DRAW_MS = 500, REDRAW_MS = 100 };

static volatile sig_atomic_t interrupted_by;
static struct {
  bool started, on_terminal, drawn;
  int64_t next_draw_ms;
} bar;

rp_status cli_set_storage(rp_bundle *bundle, const char *name, rp_storage otherwise,
                          rp_error *err) {
  static const char *const names[] = {
      [RP_STORAGE_AUTO] = "auto", [RP_STORAGE_RAW] = "raw", [RP_STORAGE_ZSTD] = "zstd"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    if (name ? strcmp(name, names[i]) != 0 : i != otherwise) continue;
    rp_bundle_set_storage(bundle, (rp_storage)i);
    return RP_OK;
  }
  return cli_fail(err, RP_INVALID, "--storage: '%s' is not auto, raw or zstd", name);
}

static int64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void note_interrupt(int number) { interrupted_by = number; }

/* A second signal ends the process at once. One that was ignored, as under nohup, stays so. */
static void catch_interrupts(void) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    struct sigaction before, action = {.sa_handler = note_interrupt, .sa_flags = (int)SA_RESETHAND};
    if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
      sigaction(numbers[i], &action, NULL);
  }
}

static void draw(uint64_t done, uint64_t total) {
  char cells[BAR_WIDTH + 1] = {0};
  double share = total ? (double)done / (double)total : 0;
  for (int i = 0; i < BAR_WIDTH; i++) cells[i] = i < (int)(share * BAR_WIDTH) ? '#' : '.';
  fprintf(stderr, "\r[%s] %3.0f%% %s\033[K", cells, 100 * share, cli_size(done).text);
  fflush(stderr);
  bar.drawn = true;
}

static bool show_progress(void *context, uint64_t done, uint64_t total) {
  (void)context;
  if (!bar.started) {
    bar.started = true;
    catch_interrupts();
  }
  if (bar.on_terminal && now_ms() >= bar.next_draw_ms) {
    draw(done, total);
    bar.next_draw_ms = now_ms() + REDRAW_MS;
  }
  return !interrupted_by;
}

rp_status cli_watched_save_options(const cli_call *call, const char *path, rp_save_options *how,
                                   rp_error *err) {
  CLI_TRY(cli_save_options(call, how, err));
  how->progress = show_progress;
  bool shares_terminal = strcmp(path, "-") == 0 && isatty(STDOUT_FILENO);
  bar.on_terminal = isatty(STDERR_FILENO) && !shares_terminal;
  bar.next_draw_ms = now_ms() + FIRST_DRAW_MS;
  return RP_OK;
}

int cli_finish_saving(rp_status status, const rp_error *err) {
  if (bar.drawn) fputs("\r\033[K", stderr);
  fflush(stderr);
  if (interrupted_by) raise(interrupted_by);
  return cli_finish(status, err);
}
