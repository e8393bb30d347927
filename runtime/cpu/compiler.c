#include "runtime/cpu/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#if defined(__x86_64__)
#include <cpuid.h>
#define FOR_THIS_HOST "-march=native"
#else
#define FOR_THIS_HOST "-mcpu=native"
#endif

/* None of these changes a value, but for the fused multiply-add that XLA allows too. The workspace
 * holds values of one type after another, so aliasing cannot go by type. */
static const char *const flags[] = {"-std=c11",
                                    "-O2",
                                    FOR_THIS_HOST,
                                    "-fopenmp-simd",
                                    "-fpeel-loops",
                                    "-ffp-contract=fast",
                                    "-fno-math-errno",
                                    "-fno-trapping-math",
                                    "-fno-strict-aliasing",
                                    "-w",
                                    "-pipe",
                                    "-fPIC",
                                    "-shared"};

void rp_compiler_flags(char *text, size_t capacity) {
  for (size_t i = 0, used = 0; i < RP_COUNT(flags) && used < capacity; i++)
    used += (size_t)snprintf(text + used, capacity - used, " %s", flags[i]);
}

static uint64_t host_identity(void) {
  uint64_t facts[8] = {getauxval(AT_HWCAP2)};
#if defined(__x86_64__)
  /* The model and the feature bits, without those that number the core. */
  unsigned a = 0, b = 0, c = 0, d = 0;
  __get_cpuid(1, &a, &b, &c, &d);
  facts[1] = a;
  facts[2] = (uint64_t)c << 32 | d;
  __get_cpuid_count(7, 0, &a, &b, &c, &d);
  facts[3] = b;
  facts[4] = (uint64_t)c << 32 | d;
#else
  facts[1] = getauxval(AT_HWCAP);
#endif
  return XXH3_64bits(facts, sizeof facts);
}

static bool is_program(const char *path, struct stat *facts) {
  return stat(path, facts) == 0 && S_ISREG(facts->st_mode) && access(path, X_OK) == 0;
}

static bool search_path(const char *name, char *path, struct stat *facts) {
  if (strchr(name, '/'))
    return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path, facts);
  const char *folders = getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin";
  while (*folders) {
    int length = (int)strcspn(folders, ":");
    if (length && snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name) < PATH_MAX &&
        is_program(path, facts))
      return true;
    folders += length + (folders[length] == ':');
  }
  return false;
}

rp_status rp_compiler_find(rp_compiler *out, const rp_env *env) {
  const char *name = secure_getenv("REPRISE_CC");
  if (!name || !*name) name = "cc";
  struct stat facts;
  if (!search_path(name, out->path, &facts))
    return rp_fail(env, RP_ENVIRONMENT,
                   "there is no C compiler \"%s\"; install gcc or clang, or name one in REPRISE_CC",
                   name);
  char text[PATH_MAX + 512];
  int length = snprintf(text, sizeof text, "%s %lld %lld", out->path, (long long)facts.st_size,
                        (long long)facts.st_mtime);
  rp_compiler_flags(text + length, sizeof text - (size_t)length);
  out->identity = XXH3_64bits_withSeed(text, strlen(text), host_identity());
  return RP_OK;
}

static int start(const char *const *words, const char *log, pid_t *child) {
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) return error;
  error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!error)
    error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log,
                                             O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (!error) error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  if (!error) error = posix_spawn(child, words[0], &actions, NULL, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

rp_status rp_compiler_run(const rp_compiler *compiler, const char *source, const char *object,
                          const char *log, const rp_env *env) {
  const char *words[RP_COUNT(flags) + 6] = {compiler->path};
  memcpy(words + 1, flags, sizeof flags);
  memcpy(words + 1 + RP_COUNT(flags), (const char *[]){source, "-o", object, "-lm"},
         4 * sizeof *words);
  pid_t child;
  int error = start(words, log, &child), ending = 0;
  if (error)
    return rp_fail(env, RP_ENVIRONMENT, "cannot start %s: %s", compiler->path, strerror(error));
  /* Where the program ignores SIGCHLD there is no status, and only the object tells. */
  while (waitpid(child, &ending, 0) < 0 && errno == EINTR) continue;
  if (ending == 0 && access(object, R_OK) == 0) return RP_OK;

  char said[600] = "";
  int file = open(log, O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? 0 : read(file, said, sizeof said - 1);
  if (file >= 0) close(file);
  while (length > 0 && said[length - 1] == '\n') said[--length] = '\0';
  return rp_fail(env, RP_ENVIRONMENT, "the C compiler %s failed%s%s", compiler->path,
                 length > 0 ? ": " : "", said);
}
