#include "tests/support/bundles.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "codec/bundle/source.h"

rp_buffer read_file(const char *path) {
  rp_env env = test_env();
  rp_source *source;
  assert_ok(rp_source_open(path, &source, &env));
  rp_buffer content = rp_buffer_make(&env);
  rp_buffer_add(&content, source->bytes.data, source->bytes.size);
  rp_source_release(source);
  return content;
}

rp_status decode_as(rp_format format, rp_bytes bytes, const rp_options *opts, rp_bundle **out) {
  rp_load_options how = {.struct_size = sizeof how, .format = format};
  return rp_bundle_decode(bytes, &how, opts, out, &test_error);
}

rp_bundle *bundle_of(const char *text) {
  rp_bundle *bundle;
  assert_ok(decode_as(RP_FORMAT_BUNDLE_TEXT, text_bytes(text), NULL, &bundle));
  return bundle;
}

rp_bundle *whole_bundle(void) {
  rp_bundle *bundle;
  assert_ok(rp_bundle_load(BUNDLE_DATA "whole.txt", NULL, NULL, &bundle, &test_error));
  return bundle;
}

rp_buffer encoded(const rp_bundle *bundle, rp_format format) {
  rp_env env = test_env();
  rp_buffer out = rp_buffer_make(&env);
  assert_ok(rp_bundle_encode(bundle, format, rp_buffer_as_sink(&out), NULL, &test_error));
  return out;
}

void assert_same_bundle(const rp_bundle *got, const rp_bundle *want) {
  rp_buffer a = encoded(got, RP_FORMAT_BUNDLE), b = encoded(want, RP_FORMAT_BUNDLE);
  assert_same_bytes(buffer_bytes(&a), buffer_bytes(&b));
  rp_buffer_free(&a);
  rp_buffer_free(&b);
}

void assert_value_is(const rp_value *value, const char *text) {
  rp_literal *literal;
  assert_ok(rp_value_load(value, &literal, &test_error));
  assert_literal_is(literal, text);
}

static bool keep_nothing(void *context, const void *data, size_t size) {
  (void)context, (void)data, (void)size;
  return true;
}

rp_sink discard(void) { return (rp_sink){keep_nothing, NULL}; }

int enter_new_folder(void **state) {
  char *folder = *state = strdup(RP_BINARY_DIR "/scratch-XXXXXX");
  return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
  (void)info, (void)kind, (void)place;
  return remove(path);
}

int remove_folder(void **state) {
  int failed = chdir(RP_BINARY_DIR) || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  free(*state);
  return failed;
}

void write_file(const char *path, rp_bytes content) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(content.data, 1, content.size, file), content.size);
  assert_int_equal(fclose(file), 0);
}

int count_entries(const char *folder) {
  DIR *listing = opendir(folder);
  assert_non_null(listing);
  int count = 0;
  while (readdir(listing)) count++;
  closedir(listing);
  return count - 2;
}
