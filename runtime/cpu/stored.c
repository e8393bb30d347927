#include "runtime/cpu/stored.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "codec/bundle/bundle.h"
#include "runtime/cpu/cache.h"
#include "runtime/cpu/target.h"

static XXH128_canonical_t hash_of(const char *source) {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(source, strlen(source)));
  return hash;
}

rp_status rp_cpu_write_image(const rp_cpu_code *code, rp_buffer *image, const rp_env *env) {
  if (!code->text) return RP_OK;
  RP_TRY(rp_code_build(code->text, image, env));
  XXH128_canonical_t hash = hash_of(code->text);
  rp_buffer_add(image, &hash, sizeof hash);
  return rp_buffer_finish(image, env);
}

static bool write_all(int file, rp_bytes bytes) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t written = write(file, (const char *)bytes.data + done, bytes.size - done);
    if (written < 0 && errno != EINTR) return false;
    done += (size_t)RP_MAX(written, 0);
  }
  return true;
}

/* Given a path that it has seen, dlopen returns the earlier library, and descriptors are reused.
 * So the path also spells the inode's number, which is the file's own for as long as it is mapped,
 * in steps that lead nowhere. */
static void *open_descriptor(int file, uint64_t inode) {
  char path[32 + 3 * 64] = "/proc/self/fd/", *end = path + strlen(path);
  for (; inode; inode >>= 1) end = stpcpy(end, inode & 1 ? "./" : ".//");
  snprintf(end, sizeof path - (size_t)(end - path), "%d", file);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* The loader's message, less the path that open_descriptor made up. */
static const char *loader_complaint(void) {
  const char *said = dlerror(), *rest = strstr(said, ": ");
  return rest && strncmp(said, "/proc/", strlen("/proc/")) == 0 ? rest + 2 : said;
}

static rp_status open_in_memory(rp_bytes object, void **library, const rp_env *env) {
  int file = memfd_create("reprise-code", MFD_CLOEXEC);
  struct stat facts;
  const char *fault = NULL;
  if (file < 0 || !write_all(file, object) || fstat(file, &facts) != 0)
    fault = strerror(errno);
  else if (!(*library = open_descriptor(file, facts.st_ino)))
    fault = loader_complaint();
  if (file >= 0) close(file);
  return fault ? rp_fail(env, RP_ENVIRONMENT, "it does not load: %s", fault) : RP_OK;
}

static rp_status load_image(rp_cpu_code *code, const rp_value *value, const rp_env *env) {
  rp_literal *image;
  RP_TRY(rp_value_read(value, &image, env));
  const char *data = rp_literal_data(image);
  size_t size = rp_shape_bytes(rp_literal_shape(image));
  XXH128_canonical_t hash = hash_of(code->text);
  void *library = NULL;
  rp_status status =
      size >= sizeof hash && memcmp(data + size - sizeof hash, &hash, sizeof hash) == 0
          ? open_in_memory((rp_bytes){data, size - sizeof hash}, &library, env)
          : rp_fail(env, RP_INVALID,
                    "it was compiled from other source: by another version of reprise, for other "
                    "layouts, or without a profile's steps");
  rp_literal_release(image);
  return status == RP_OK ? rp_cpu_adopt(code, library, env) : status;
}

/* Leaves in env's error why the last image that it tried would not do. */
static rp_status load_best(rp_cpu_code *code, const rp_function *function, const rp_env *env) {
  rp_target host = rp_host_target();
  for (int rank = rp_target_rank(&host, host.text); rank >= 0; rank--) {
    const rp_code *stored;
    for (size_t i = 0; (stored = rp_function_code(function, i)); i++) {
      if (rp_target_rank(&host, stored->target) != rank) continue;
      rp_status status = load_image(code, stored->image, env);
      if (status == RP_OK || status == RP_NO_MEMORY) return status;
    }
  }
  return RP_UNSUPPORTED;
}

rp_status rp_cpu_load_stored(rp_cpu_code *code, const rp_bundle *bundle, const rp_module *module,
                             const rp_env *env) {
  rp_error why = {.message = "it is for another CPU"};
  rp_env trial = *env;
  trial.error = &why;
  const rp_function *function, *tried = NULL;
  for (size_t i = 0; !rp_cpu_is_loaded(code) && (function = rp_bundle_function(bundle, i)); i++) {
    if (function->module != module || !rp_function_code_count(function)) continue;
    tried = function;
    if (load_best(code, function, &trial) == RP_NO_MEMORY)
      return rp_fail(env, RP_NO_MEMORY, "%s", why.message);
  }
  if (tried && !rp_cpu_is_loaded(code))
    rp_warn(env, "passing over the stored code of \"%s\", since %s", tried->name, why.message);
  return RP_OK;
}
