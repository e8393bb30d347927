#include "codec/bundle/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ = 1 << 16 };

const char *rp_input_name(const char *path) { return strcmp(path, "-") ? path : "standard input"; }

rp_status rp_source_blame(const rp_source *source, rp_status status, const rp_env *env) {
  return source->name[0] ? rp_context(env, status, "%s", source->name) : status;
}

rp_status rp_fail_system(const rp_env *env, const char *action, int error_number) {
  rp_status status = RP_ENVIRONMENT;
  if (error_number == ENOMEM) status = RP_NO_MEMORY;
  if (error_number == ENOENT || error_number == ENOTDIR || error_number == EISDIR ||
      error_number == ENAMETOOLONG || error_number == ELOOP)
    status = RP_INVALID;
  char text[128];
  return rp_fail(env, status, "cannot %s: %s", action, strerror_r(error_number, text, sizeof text));
}

static rp_source *source_new(const char *name, const rp_env *env) {
  size_t name_size = strlen(name) + 1;
  rp_source *source = rp_alloc(&env->allocator, sizeof *source + name_size);
  if (!source) return NULL;
  *source = (rp_source){.references = 1, .allocator = env->allocator, .bytes = {"", 0}};
  memcpy(source->name, name, name_size);
  return source;
}

static rp_status reserve(rp_source *source, size_t capacity, const rp_env *env) {
  void *data = rp_alloc(&source->allocator, capacity);
  if (!data) return rp_fail_memory(env);
  memcpy(data, source->bytes.data, source->bytes.size);
  if (source->capacity) rp_free(&source->allocator, (void *)source->bytes.data, source->capacity);
  source->bytes.data = data;
  source->capacity = capacity;
  return RP_OK;
}

static rp_status read_stream(int fd, rp_source *source, const rp_env *env) {
  for (;;) {
    size_t size = source->bytes.size;
    if (size == source->capacity) {
      RP_TRY(rp_check_memory(size, "reading the stream", env));
      size_t growth = RP_MAX(RP_MIN(size, env->max_memory - size), FIRST_READ);
      RP_TRY(reserve(source, size + growth, env));
    }
    ssize_t got = read(fd, (char *)source->bytes.data + size, source->capacity - size);
    if (got == 0) return RP_OK;
    if (got < 0 && errno != EINTR) return rp_fail_system(env, "read", errno);
    if (got > 0) source->bytes.size += (size_t)got;
  }
}

static rp_status map_or_read(int fd, rp_source *source, const rp_env *env) {
  struct stat info;
  if (fstat(fd, &info) != 0) return rp_fail_system(env, "read", errno);
  bool regular = S_ISREG(info.st_mode);
  /* Small files are read, since a process may have only so many mappings. Standard input may be a
   * file of which someone has read a part. */
  if (regular && info.st_size < FIRST_READ) {
    RP_TRY(reserve(source, (size_t)info.st_size + 1, env));
  } else if (regular && lseek(fd, 0, SEEK_CUR) == 0) {
    void *data = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data != MAP_FAILED) {
      source->bytes = (rp_bytes){data, (size_t)info.st_size};
      source->mapped = true;
      return RP_OK;
    }
  }
  return read_stream(fd, source, env);
}

rp_status rp_source_open(const char *path, rp_source **out, const rp_env *env) {
  *out = NULL;
  bool standard = strcmp(path, "-") == 0;
  int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return rp_fail_system(env, "open", errno);
  rp_source *source = source_new(rp_input_name(path), env);
  rp_status status = source ? map_or_read(fd, source, env) : rp_fail_memory(env);
  if (!standard) close(fd);
  if (status == RP_OK)
    *out = source;
  else
    rp_source_release(source);
  return status;
}

rp_status rp_source_wrap(rp_bytes bytes, bool copy, rp_source **out, const rp_env *env) {
  *out = NULL;
  rp_source *source = source_new("", env);
  if (!source) return rp_fail_memory(env);
  if (bytes.size) source->bytes = bytes;
  rp_status status = copy && bytes.size ? reserve(source, bytes.size, env) : RP_OK;
  if (status == RP_OK)
    *out = source;
  else
    rp_source_release(source);
  return status;
}

rp_source *rp_source_retain(rp_source *source) {
  atomic_fetch_add_explicit(&source->references, 1, memory_order_relaxed);
  return source;
}

void rp_source_release(void *released) {
  rp_source *source = released;
  if (!source || atomic_fetch_sub_explicit(&source->references, 1, memory_order_acq_rel) != 1)
    return;
  rp_allocator allocator = source->allocator;
  if (source->mapped) munmap((void *)source->bytes.data, source->bytes.size);
  if (source->capacity) rp_free(&allocator, (void *)source->bytes.data, source->capacity);
  rp_free(&allocator, source, sizeof *source + strlen(source->name) + 1);
}
