/* Prints the least CPU time, in seconds, of parsing, verifying and freeing each file of HLO text.
 *
 *   hlo_parse_bench RUNS FILE... */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/support/modules.h"

static double time_parsing(const char *text) {
  struct timespec start, end;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &start);
  rp_module_release(module_from_text(text));
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &end);
  return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

int main(int argc, char **argv) {
  for (int i = 2; i < argc; i++) {
    rp_buffer text = read_file(argv[i]);
    double least = time_parsing(text.data);
    for (long run = strtol(argv[1], NULL, 10); run > 1; run--) {
      double seconds = time_parsing(text.data);
      least = RP_MIN(least, seconds);
    }
    printf("%.9f\n", least);
    rp_buffer_free(&text);
  }
  return 0;
}
