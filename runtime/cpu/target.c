#include "runtime/cpu/target.h"

#include <stdio.h>
#include <string.h>

#include "codec/base/env.h"

typedef struct {
  const char *name;
  uint8_t word, bit;
  uint32_t state; /* the registers that the system must save for it, as bits of XCR0 */
} feature;

#if defined(__x86_64__)
#include <cpuid.h>

#define ARCHITECTURE "cpu-x86_64"
enum { BASIC_C, LEAF7_B, LEAF7_C, LEAF7_D, LEAF7_1_A, LEAF7_1_D, EXTENDED_C, AVX10_VERSION, WORDS };
enum { YMM = 0x6, ZMM = 0xe6, APX = 1 << 19, OSXSAVE_BIT = 27, AVX10_BIT = 19 };

/* Those that only intrinsics or a kernel use, such as rdrand, would turn hosts away for nothing. */
static const feature features[] = {
    {"sse3", BASIC_C, 0, 0},
    {"ssse3", BASIC_C, 9, 0},
    {"sse4.1", BASIC_C, 19, 0},
    {"sse4.2", BASIC_C, 20, 0},
    {"sse4a", EXTENDED_C, 6, 0},
    {"sahf", EXTENDED_C, 0, 0},
    {"popcnt", BASIC_C, 23, 0},
    {"lzcnt", EXTENDED_C, 5, 0},
    {"movbe", BASIC_C, 22, 0},
    {"bmi", LEAF7_B, 3, 0},
    {"bmi2", LEAF7_B, 8, 0},
    {"tbm", EXTENDED_C, 21, 0},
    {"adx", LEAF7_B, 19, 0},
    {"prfchw", EXTENDED_C, 8, 0},
    {"pclmul", BASIC_C, 1, 0},
    {"gfni", LEAF7_C, 8, 0},
    {"avx", BASIC_C, 28, YMM},
    {"avx2", LEAF7_B, 5, YMM},
    {"f16c", BASIC_C, 29, YMM},
    {"fma", BASIC_C, 12, YMM},
    {"fma4", EXTENDED_C, 16, YMM},
    {"xop", EXTENDED_C, 11, YMM},
    {"avxvnni", LEAF7_1_A, 4, YMM},
    {"avxifma", LEAF7_1_A, 23, YMM},
    {"avxvnniint8", LEAF7_1_D, 4, YMM},
    {"avxneconvert", LEAF7_1_D, 5, YMM},
    {"avxvnniint16", LEAF7_1_D, 10, YMM},
    {"avx512f", LEAF7_B, 16, ZMM},
    {"avx512dq", LEAF7_B, 17, ZMM},
    {"avx512ifma", LEAF7_B, 21, ZMM},
    {"avx512er", LEAF7_B, 27, ZMM},
    {"avx512cd", LEAF7_B, 28, ZMM},
    {"avx512bw", LEAF7_B, 30, ZMM},
    {"avx512vl", LEAF7_B, 31, ZMM},
    {"avx512vbmi", LEAF7_C, 1, ZMM},
    {"avx512vbmi2", LEAF7_C, 6, ZMM},
    {"avx512vnni", LEAF7_C, 11, ZMM},
    {"avx512bitalg", LEAF7_C, 12, ZMM},
    {"avx512vpopcntdq", LEAF7_C, 14, ZMM},
    {"avx512bf16", LEAF7_1_A, 5, ZMM},
    {"avx512fp16", LEAF7_D, 23, ZMM},
    {"avx10.2", AVX10_VERSION, 2, ZMM},
    {"apxf", LEAF7_1_D, 21, APX},
};

/* Returns the registers that the system saves. */
static uint32_t read_words(uint64_t *words) {
  unsigned a, b, c, d;
  if (__get_cpuid(1, &a, &b, &c, &d)) words[BASIC_C] = c;
  if (__get_cpuid(0x80000001, &a, &b, &c, &d)) words[EXTENDED_C] = c;
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d)) {
    words[LEAF7_B] = b;
    words[LEAF7_C] = c;
    words[LEAF7_D] = d;
    if (a >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d)) {
      words[LEAF7_1_A] = a;
      words[LEAF7_1_D] = d;
    }
  }
  /* A version includes those before it. */
  if (words[LEAF7_1_D] >> AVX10_BIT & 1 && __get_cpuid_count(0x24, 0, &a, &b, &c, &d))
    words[AVX10_VERSION] = (UINT64_C(2) << RP_MIN(b & 0xff, 62)) - 1;
  uint32_t state = 0;
  if (words[BASIC_C] >> OSXSAVE_BIT & 1) __asm__ volatile("xgetbv" : "=a"(state) : "c"(0) : "edx");
  return state;
}

#elif defined(__aarch64__)
#include <sys/auxv.h>

#define ARCHITECTURE "cpu-aarch64"
enum { CAPS, CAPS2, WORDS };

static const feature features[] = {
    {"fp", CAPS, 0, 0},        {"asimd", CAPS, 1, 0},       {"pmull", CAPS, 4, 0},
    {"crc32", CAPS, 7, 0},     {"atomics", CAPS, 8, 0},     {"fphp", CAPS, 9, 0},
    {"asimdhp", CAPS, 10, 0},  {"asimdrdm", CAPS, 12, 0},   {"jscvt", CAPS, 13, 0},
    {"fcma", CAPS, 14, 0},     {"lrcpc", CAPS, 15, 0},      {"sha3", CAPS, 17, 0},
    {"asimddp", CAPS, 20, 0},  {"sve", CAPS, 22, 0},        {"asimdfhm", CAPS, 23, 0},
    {"ilrcpc", CAPS, 26, 0},   {"flagm", CAPS, 27, 0},      {"paca", CAPS, 30, 0},
    {"sve2", CAPS2, 1, 0},     {"svebitperm", CAPS2, 4, 0}, {"svesha3", CAPS2, 5, 0},
    {"flagm2", CAPS2, 7, 0},   {"frint", CAPS2, 8, 0},      {"svei8mm", CAPS2, 9, 0},
    {"svebf16", CAPS2, 12, 0}, {"i8mm", CAPS2, 13, 0},      {"bf16", CAPS2, 14, 0},
    {"cssc", CAPS2, 34, 0},    {"sve2p1", CAPS2, 36, 0},    {"mops", CAPS2, 43, 0},
};

static uint32_t read_words(uint64_t *words) {
  words[CAPS] = getauxval(AT_HWCAP);
  words[CAPS2] = getauxval(AT_HWCAP2);
  return 0;
}

#else
#error "list the features of this architecture"
#endif

_Static_assert(RP_COUNT(features) <= RP_MOST_FEATURES, "a target has room for every feature");

rp_target rp_host_target(void) {
  uint64_t words[WORDS] = {0};
  uint32_t state = read_words(words);
  rp_target host = {ARCHITECTURE};
  for (const feature *f = features; f < features + RP_COUNT(features); f++) {
    size_t used = strlen(host.text);
    if (words[f->word] >> f->bit & 1 && (state & f->state) == f->state)
      snprintf(host.text + used, sizeof host.text - used, "+%s", f->name);
  }
  return host;
}

/* `name` starts with its "+". */
static bool lists(const char *target, const char *name, size_t length) {
  for (const char *at = target; (at = strchr(at, '+')); at++)
    if (strncmp(at, name, length) == 0 && (at[length] == '+' || !at[length])) return true;
  return false;
}

int rp_target_rank(const rp_target *host, const char *target) {
  size_t length = strcspn(target, "+");
  if (length != strcspn(host->text, "+") || strncmp(target, host->text, length) != 0) return -1;
  int count = 0;
  for (target += length; *target; target += length) {
    length = 1 + strcspn(target + 1, "+");
    if (++count > RP_MOST_FEATURES || !lists(host->text, target, length)) return -1;
  }
  return count;
}
