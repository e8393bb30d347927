#include "runtime/client/cache.h"

#include <string.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define RP_ADDRESS_SANITIZER
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(RP_ADDRESS_SANITIZER)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(block, size) ((void)(block), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(block, size) ((void)(block), (void)(size))
#endif

enum {
  PER_DOUBLING = 8,
  SLACK = 16 << 20 /* kept beyond the most that was ever lent at once */
};

static int bin_of(size_t size) {
  size_t lines = (RP_MAX(size, 1) - 1) / RP_ALIGNMENT;
  if (lines < PER_DOUBLING) return (int)lines;
  int shift = 60 - __builtin_clzll(lines);
  return shift * PER_DOUBLING + (int)(lines >> shift);
}

static size_t size_of(int bin) {
  int shift = RP_MAX(bin / PER_DOUBLING - 1, 0);
  return ((size_t)(bin - shift * PER_DOUBLING + 1) << shift) * RP_ALIGNMENT;
}

void rp_cache_init(rp_cache *cache, rp_allocator source) {
  *cache = (rp_cache){.source = source};
  rp_lock_init(&cache->lock, NULL, NULL);
}

static void *take_at_hand(rp_cache *cache, int bin) {
  for (int i = 0; bin < RP_CACHE_SMALL_BINS && i < RP_CACHE_AT_HAND; i++) {
    _Atomic(void *) *place = &cache->at_hand[bin][i];
    void *block = atomic_load_explicit(place, memory_order_relaxed);
    if (block && (block = atomic_exchange(place, NULL))) return block;
  }
  return NULL;
}

static bool put_at_hand(rp_cache *cache, int bin, void *block) {
  for (int i = 0; bin < RP_CACHE_SMALL_BINS && i < RP_CACHE_AT_HAND; i++) {
    _Atomic(void *) *place = &cache->at_hand[bin][i];
    void *empty = atomic_load_explicit(place, memory_order_relaxed);
    if (!empty && atomic_compare_exchange_strong(place, &empty, block)) return true;
  }
  return false;
}

static void *take_from_list(rp_cache *cache, int bin) {
  rp_lock_take(&cache->lock);
  void *block = cache->blocks[bin];
  if (block) {
    cache->blocks[bin] = *(void **)block;
    cache->kept -= size_of(bin);
    cache->lent += size_of(bin);
    cache->most_lent = RP_MAX(cache->most_lent, cache->lent);
  }
  rp_lock_drop(&cache->lock);
  return block;
}

static void put_in_list(rp_cache *cache, int bin, void *block) {
  rp_lock_take(&cache->lock);
  *(void **)block = cache->blocks[bin];
  cache->blocks[bin] = block;
  cache->kept += size_of(bin);
  cache->lent -= size_of(bin);
  rp_lock_drop(&cache->lock);
}

static void give_to_source(rp_cache *cache, int bin, void *block) {
  ASAN_UNPOISON_MEMORY_REGION(block, size_of(bin));
  cache->source.release(cache->source.context, block, size_of(bin));
}

bool rp_cache_trim(rp_cache *cache) {
  for (int bin = 0; bin < RP_CACHE_SMALL_BINS; bin++)
    for (void *block; (block = take_at_hand(cache, bin));) put_in_list(cache, bin, block);
  void *blocks[RP_CACHE_BINS];
  rp_lock_take(&cache->lock);
  bool any = cache->kept;
  memcpy(blocks, cache->blocks, sizeof blocks);
  memset(cache->blocks, 0, sizeof blocks);
  cache->kept = 0;
  cache->most_lent = cache->lent;
  rp_lock_drop(&cache->lock);
  for (int bin = 0; bin < RP_CACHE_BINS; bin++)
    for (void *block = blocks[bin], *next; block; block = next) {
      next = *(void **)block;
      give_to_source(cache, bin, block);
    }
  return any;
}

/* A block that is given back at this very time may stay until rp_cache_destroy. */
void rp_cache_close(rp_cache *cache) {
  cache->closed = true;
  rp_cache_trim(cache);
}

void rp_cache_destroy(rp_cache *cache) {
  rp_cache_trim(cache);
  rp_lock_destroy(&cache->lock);
}

static void *take_from_source(rp_cache *cache, size_t size, size_t alignment) {
  void *block = cache->source.allocate(cache->source.context, size, alignment);
  if (!block && rp_cache_trim(cache))
    block = cache->source.allocate(cache->source.context, size, alignment);
  if (!block) return NULL;
  rp_advise_huge_pages(block, size);
  rp_lock_take(&cache->lock);
  cache->lent += size;
  cache->most_lent = RP_MAX(cache->most_lent, cache->lent);
  bool too_much = cache->kept > cache->most_lent + SLACK;
  rp_lock_drop(&cache->lock);
  if (too_much) rp_cache_trim(cache);
  return block;
}

static void *take(void *context, size_t size, size_t alignment) {
  rp_cache *cache = context;
  if (size > (size_t)1 << 62) return NULL;
  int bin = bin_of(size);
  void *block = NULL;
  if (alignment <= RP_ALIGNMENT && !(block = take_at_hand(cache, bin)))
    block = take_from_list(cache, bin);
  if (!block) block = take_from_source(cache, size_of(bin), RP_MAX(alignment, RP_ALIGNMENT));
  if (!block) return NULL;
  ASAN_POISON_MEMORY_REGION(block, size_of(bin));
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  return block;
}

void *rp_cache_take(rp_cache *cache, size_t size) { return take(cache, size, RP_ALIGNMENT); }

void rp_cache_give(rp_cache *cache, void *block, size_t size) {
  if (!block) return;
  int bin = bin_of(size);
  /* All but the link, so that a use after this is still reported. */
  ASAN_POISON_MEMORY_REGION(block, size_of(bin));
  ASAN_UNPOISON_MEMORY_REGION(block, sizeof(void *));
  if (cache->closed)
    give_to_source(cache, bin, block);
  else if (!put_at_hand(cache, bin, block))
    put_in_list(cache, bin, block);
}

static void give(void *context, void *block, size_t size) { rp_cache_give(context, block, size); }

rp_allocator rp_cache_allocator(rp_cache *cache) { return (rp_allocator){take, give, cache}; }
