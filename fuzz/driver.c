/* Feeds saved inputs to a fuzz target without libFuzzer, so that any compiler can replay them. */
#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int inputs;

static int replay(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)place;
  if (kind == FTW_D) return 0;
  if (kind != FTW_F) return -1;
  size_t size = (size_t)facts->st_size;
  /* Of the exact size, so that a sanitizer sees a read past the end. */
  uint8_t *data = malloc(size ? size : 1);
  FILE *file = fopen(path, "rb");
  int result = data && file && fread(data, 1, size, file) == size ? 0 : -1;
  if (file) fclose(file);
  if (result == 0) {
    fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(data, size);
    inputs++;
  }
  free(data);
  return result;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    if (nftw(argv[i], replay, 8, 0) == 0) continue;
    perror(argv[i]);
    return 1;
  }
  if (!inputs) fprintf(stderr, "usage: %s FILE_OR_FOLDER..., with at least one input\n", argv[0]);
  return inputs ? 0 : 1;
}
