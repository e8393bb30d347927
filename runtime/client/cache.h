/* An allocator that keeps the blocks it is given back, so that a warm run calls no other allocator
 * and touches no fresh page. Any thread may use it. */
#ifndef RP_RUNTIME_CLIENT_CACHE_H
#define RP_RUNTIME_CLIENT_CACHE_H

#include "codec/base/env.h"
#include "runtime/client/sync.h"

#define RP_CACHE_BINS 440      /* eight to each doubling of the size, up to 2^62 */
#define RP_CACHE_SMALL_BINS 16 /* up to 1 KiB */
#define RP_CACHE_AT_HAND 4

typedef struct {
  rp_allocator source;
  rp_lock lock;
  atomic_bool closed;
  uint64_t lent, most_lent, kept; /* bytes */
  void *blocks[RP_CACHE_BINS];    /* lists, linked through their first bytes */
  /* A few small blocks are at hand without the lock, which would be a third of a small call. They
   * count as lent. */
  _Atomic(void *) at_hand[RP_CACHE_SMALL_BINS][RP_CACHE_AT_HAND];
} rp_cache;

void rp_cache_init(rp_cache *cache, rp_allocator source);
void rp_cache_destroy(rp_cache *cache);

/* Uninitialized memory aligned to RP_ALIGNMENT, or NULL. rp_cache_give accepts NULL. */
void *rp_cache_take(rp_cache *cache, size_t size);
void rp_cache_give(rp_cache *cache, void *block, size_t size);
rp_allocator rp_cache_allocator(rp_cache *cache);

/* Returns all kept blocks to the source, and whether there were any. */
bool rp_cache_trim(rp_cache *cache);
/* The same, and keeps none from now on. */
void rp_cache_close(rp_cache *cache);

#endif
