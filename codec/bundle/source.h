/* The bytes of an input, kept for as long as any value or literal points into them. */
#ifndef RP_CODEC_BUNDLE_SOURCE_H
#define RP_CODEC_BUNDLE_SOURCE_H

#include <stdatomic.h>

#include "codec/base/env.h"

typedef struct {
  atomic_long references;
  rp_allocator allocator;
  rp_bytes bytes;
  size_t capacity; /* of the allocation that holds the bytes; 0 if they are mapped or borrowed */
  bool mapped;
  char name[]; /* for messages; empty if the bytes came from memory */
} rp_source;

/* Maps a file, or reads all of it if it is a pipe or the like. The error does not name the file. */
RP_MUST_USE rp_status rp_source_open(const char *path, rp_source **out, const rp_env *env);
RP_MUST_USE rp_status rp_source_wrap(rp_bytes bytes, bool copy, rp_source **out, const rp_env *env);
rp_source *rp_source_retain(rp_source *source);
/* Takes a `void *` so that it can be the release function of a borrowed literal. Accepts NULL. */
void rp_source_release(void *released);

/* What messages call the input at `path`. */
const char *rp_input_name(const char *path);
/* Puts the source's name, if it has one, before the message of a failure. */
rp_status rp_source_blame(const rp_source *source, rp_status status, const rp_env *env);
/* Reports a failed system call. A path that leads to no usable file is the caller's mistake. */
rp_status rp_fail_system(const rp_env *env, const char *action, int error_number);

#endif
