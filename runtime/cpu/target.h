/* The name of the CPUs that some code can run on: "cpu-x86_64+sse3+avx". It has the architecture,
 * and each extension that a compiler may use when it builds plain C for the host. */
#ifndef RP_RUNTIME_CPU_TARGET_H
#define RP_RUNTIME_CPU_TARGET_H

/* A target lists no more than this. */
#define RP_MOST_FEATURES 64

typedef struct {
  char text[1024];
} rp_target;

rp_target rp_host_target(void);
/* How many features `target` lists, if its architecture is the host's and the host has every one.
 * Otherwise -1. */
int rp_target_rank(const rp_target *host, const char *target);

#endif
