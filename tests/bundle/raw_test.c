/* The reader that uses no heap. Every allocation of the process is counted, the C library's too. */
#include <reprise/raw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/bundles.h"

static volatile long allocations;

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the sanitizers' and glibc's. */
#if defined(SANITIZED) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
RP_API void __sanitizer_malloc_hook(const volatile void *block, size_t size);
void __sanitizer_malloc_hook(const volatile void *block, size_t size) {
  (void)block, (void)size;
  allocations++;
}
#else
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

RP_API void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
RP_API void *calloc(size_t nmemb, size_t size) { return allocations++, __libc_calloc(nmemb, size); }
RP_API void *realloc(void *ptr, size_t size) { return allocations++, __libc_realloc(ptr, size); }
RP_API void *aligned_alloc(size_t alignment, size_t size) {
  return allocations++, __libc_memalign(alignment, size);
}
RP_API int posix_memalign(void **memptr, size_t alignment, size_t size) {
  *memptr = aligned_alloc(alignment, size);
  return !*memptr;
}
#endif
/* NOLINTEND(bugprone-reserved-identifier) */

typedef struct {
  char text[1024];
  size_t length;
  int left;
} listing;

static bool list_array(void *context, const rp_raw_array *array) {
  listing *list = context;
  list->length += (size_t)snprintf(
      list->text + list->length, sizeof list->text - list->length, "%d:%.*s/%.*s/%.*s/%zu.%zu ",
      array->role, (int)array->function.size,
      array->function.size ? (const char *)array->function.data : "", (int)array->case_name.size,
      array->case_name.size ? (const char *)array->case_name.data : "", (int)array->name.size,
      array->name.size ? (const char *)array->name.data : "", array->index, array->leaf);
  return --list->left != 0;
}

static void it_allocates_nothing(void **state) {
  (void)state;
  long before = allocations;
  rp_buffer file = read_file(BUNDLE_DATA "whole.raw.rpb");
  assert_true(allocations > before);
  before = allocations;
  free(getcwd(NULL, 0));
  assert_true(allocations > before);

  rp_raw_array array;
  rp_error err;
  before = allocations;
  rp_status found = rp_raw_find(buffer_bytes(&file), "weights", 0, &array, &err);
  rp_status missing = rp_raw_find(buffer_bytes(&file), "bias", 0, &array, &err);
  rp_status visited = rp_raw_visit(buffer_bytes(&file), list_array, &(listing){0}, &err);
  rp_status cut =
      rp_raw_visit((rp_bytes){file.data, file.size - 1}, list_array, &(listing){0}, &err);
  assert_int_equal(allocations, before);
  assert_true(found == RP_OK && missing == RP_INVALID && visited == RP_OK && cut == RP_INVALID);
  rp_buffer_free(&file);
}

static void it_finds_arrays_in_place(void **state) {
  (void)state;
  rp_buffer file = read_file(BUNDLE_DATA "whole.raw.rpb");
  rp_raw_array array;
  assert_ok(rp_raw_find(buffer_bytes(&file), "weights", 0, &array, &test_error));
  assert_true(array.role == RP_RAW_BINDING && array.type == RP_TYPE_F32 && array.rank == 1 &&
              array.dims[0] == 4);
  assert_same_bytes(array.data, (rp_bytes){(float[]){1, 2, 3, 4}, 16});
  assert_int_equal(((const char *)array.data.data - file.data) % 64, 0);
  assert_ok(rp_raw_find(buffer_bytes(&file), "columns", 0, &array, &test_error));
  assert_true(array.minor_to_major[0] == 0 && array.minor_to_major[1] == 1);
  assert_same_bytes(array.data, (rp_bytes){(int16_t[]){1, 4, 2, 5, 3, 6}, 12});
  assert_ok(rp_raw_find(buffer_bytes(&file), "nested", 1, &array, &test_error));
  assert_same_bytes(array.data, BYTES("\x08\x00\x07"));
  assert_ok(rp_raw_find(buffer_bytes(&file), "bounded", 0, &array, &test_error));
  assert_true(array.dims[0] == 4 && array.sizes[0] == 2);
  assert_fails(rp_raw_find(buffer_bytes(&file), "nested", 3, &array, &test_error), RP_INVALID,
               "has an array 3");

  assert_ok(rp_raw_find(buffer_bytes(&file), "zeros", 0, &array, &test_error));
  *(char *)array.data.data = 1;
  assert_fails(rp_raw_find(buffer_bytes(&file), "zeros", 0, &array, &test_error), RP_INVALID,
               "checksum");
  rp_buffer_free(&file);
}

static void it_visits_every_array(void **state) {
  (void)state;
  rp_buffer file = read_file(BUNDLE_DATA "whole.raw.rpb");
  listing all = {0}, two = {.left = 2};
  assert_ok(rp_raw_visit(buffer_bytes(&file), list_array, &all, &test_error));
  assert_string_equal(
      all.text,
      "0://zeros/0.0 0://columns/0.0 0://nested/0.0 0://nested/0.1 0://nested/0.2 0://bounded/0.0 "
      "1:step//weights/0.0 1:step//training/0.0 1:step//calls/0.0 "
      "3:step/first//0.0 5:step/first//0.0 5:step/first//0.1 "
      "3:step/later//0.0 3:step/later//2.0 5:step/later//0.0 5:step/later//0.1 "
      "2:step//example-target/0.0 4:echo/0//0.0 6:echo/0//0.0 ");
  assert_ok(rp_raw_visit(buffer_bytes(&file), list_array, &two, &test_error));
  assert_string_equal(two.text, "0://zeros/0.0 0://columns/0.0 ");
  rp_buffer_free(&file);
}

static void it_names_what_it_cannot_read(void **state) {
  (void)state;
  rp_raw_array array;
  rp_buffer file = read_file(BUNDLE_DATA "whole.rpb");
  assert_fails(rp_raw_find(buffer_bytes(&file), "zeros", 0, &array, &test_error), RP_UNSUPPORTED,
               "--storage raw");
  rp_buffer_free(&file);
  rp_bundle *deep = bundle_of("(((((((((((((((((s32[] 1)))))))))))))))))");
  file = encoded(deep, RP_FORMAT_BUNDLE);
  assert_fails(rp_raw_find(buffer_bytes(&file), "", 0, &array, &test_error), RP_LIMIT,
               "limit of 16");
  rp_buffer_free(&file);
  rp_bundle_release(deep);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_allocates_nothing),
      cmocka_unit_test(it_finds_arrays_in_place),
      cmocka_unit_test(it_visits_every_array),
      cmocka_unit_test(it_names_what_it_cannot_read),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
