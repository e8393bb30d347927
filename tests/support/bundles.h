/* Bundles for the tests of formats, and a folder to save them in. */
#ifndef RP_TESTS_SUPPORT_BUNDLES_H
#define RP_TESTS_SUPPORT_BUNDLES_H

#include <reprise/file.h>

#include "tests/support/values.h"

#define BUNDLE_DATA RP_SOURCE_DIR "/tests/data/bundle/"
/* f32[2] x + y, for a bundle's text. */
#define ADD_MODULE                                                                                 \
  "module { HloModule add\n ENTRY e { x = f32[2] parameter(0)\n y = f32[2] parameter(1)\n"         \
  "ROOT z = f32[2] add(x, y) } }\n"

rp_buffer read_file(const char *path);
rp_status decode_as(rp_format format, rp_bytes bytes, const rp_options *opts, rp_bundle **out);
rp_bundle *bundle_of(const char *text);
/* The bundle that has every kind of part. */
rp_bundle *whole_bundle(void);
rp_buffer encoded(const rp_bundle *bundle, rp_format format);
/* Both give the same .rpb file. */
void assert_same_bundle(const rp_bundle *got, const rp_bundle *want);
void assert_value_is(const rp_value *value, const char *text);
/* A sink that keeps nothing. */
rp_sink discard(void);

/* cmocka's setup and teardown, which make a new folder the current one. */
int enter_new_folder(void **state);
int remove_folder(void **state);
void write_file(const char *path, rp_bytes content);
/* The entries of a folder, hidden ones included. */
int count_entries(const char *folder);

#endif
