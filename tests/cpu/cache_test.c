#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "runtime/cpu/cache.h"
#include "tests/support/test.h"

static void the_oldest_entries_go_first(void **state) {
  (void)state;
  char name[] = RP_BINARY_DIR "/trim-XXXXXX";
  assert_non_null(mkdtemp(name));
  int folder = open(name, O_RDONLY | O_DIRECTORY);
  const struct {
    const char *name;
    time_t age;
    bool stays;
  } files[] = {{"a.so", 10, true},
               {"b.so", 100000, false},
               {"c.so", 1000, false},
               {"d.so", 100, true},
               {"notes", 999999, true}};
  for (size_t i = 0; i < RP_COUNT(files); i++) {
    int file = openat(folder, files[i].name, O_WRONLY | O_CREAT, 0600);
    struct timespec then = {time(NULL) - files[i].age, 0};
    assert_int_equal(ftruncate(file, 1000), 0);
    assert_int_equal(futimens(file, (struct timespec[]){then, then}), 0);
    close(file);
  }
  rp_code_cache_trim(name, 2500);
  for (size_t i = 0; i < RP_COUNT(files); i++)
    assert_int_equal(unlinkat(folder, files[i].name, 0) == 0, files[i].stays);
  close(folder);
  rmdir(name);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_oldest_entries_go_first)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
