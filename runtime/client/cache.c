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

void rp_cache_trim(rp_cache *cache) {
  void *blocks[RP_CACHE_BINS];
  rp_lock_take(&cache->lock);
  memcpy(blocks, cache->blocks, sizeof blocks);
  memset(cache->blocks, 0, sizeof blocks);
  cache->kept = 0;
  cache->most_lent = cache->lent;
  rp_lock_drop(&cache->lock);
  for (int bin = 0; bin < RP_CACHE_BINS; bin++)
    for (void *block = blocks[bin], *next; block; block = next) {
      next = *(void **)block;
      ASAN_UNPOISON_MEMORY_REGION(block, size_of(bin));
      cache->source.release(cache->source.context, block, size_of(bin));
    }
}

void rp_cache_close(rp_cache *cache) {
  rp_lock_take(&cache->lock);
  cache->closed = true;
  rp_lock_drop(&cache->lock);
  rp_cache_trim(cache);
}

void rp_cache_destroy(rp_cache *cache) {
  rp_cache_trim(cache);
  rp_lock_destroy(&cache->lock);
}

/* Large pages spare a large array most of its page faults and TLB misses. */
static void *take_from_source(rp_cache *cache, size_t size, size_t alignment) {
  char *block = cache->source.allocate(cache->source.context, size, alignment);
  if (block) rp_advise_huge_pages(block, size);
  return block;
}

static void *take_new(rp_cache *cache, size_t size, size_t alignment) {
  void *block = take_from_source(cache, size, alignment);
  rp_lock_take(&cache->lock);
  bool hoarding = !block && cache->kept;
  rp_lock_drop(&cache->lock);
  if (hoarding) {
    rp_cache_trim(cache);
    block = take_from_source(cache, size, alignment);
  }
  if (!block) return NULL;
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
  size_t rounded = size_of(bin);
  void *block = NULL;
  if (alignment <= RP_ALIGNMENT) {
    rp_lock_take(&cache->lock);
    if ((block = cache->blocks[bin])) {
      cache->blocks[bin] = *(void **)block;
      cache->kept -= rounded;
      cache->lent += rounded;
      cache->most_lent = RP_MAX(cache->most_lent, cache->lent);
    }
    rp_lock_drop(&cache->lock);
  }
  if (!block) block = take_new(cache, rounded, RP_MAX(alignment, RP_ALIGNMENT));
  if (!block) return NULL;
  ASAN_POISON_MEMORY_REGION(block, rounded);
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  return block;
}

void *rp_cache_take(rp_cache *cache, size_t size) { return take(cache, size, RP_ALIGNMENT); }

void rp_cache_give(rp_cache *cache, void *block, size_t size) {
  if (!block) return;
  int bin = bin_of(size);
  size_t rounded = size_of(bin);
  ASAN_UNPOISON_MEMORY_REGION(block, rounded);
  rp_lock_take(&cache->lock);
  bool closed = cache->closed;
  cache->lent -= rounded;
  if (!closed) {
    *(void **)block = cache->blocks[bin];
    cache->blocks[bin] = block;
    cache->kept += rounded;
    ASAN_POISON_MEMORY_REGION((void **)block + 1, rounded - sizeof(void *));
  }
  rp_lock_drop(&cache->lock);
  if (closed) cache->source.release(cache->source.context, block, rounded);
}

static void give(void *context, void *block, size_t size) { rp_cache_give(context, block, size); }

rp_allocator rp_cache_allocator(rp_cache *cache) { return (rp_allocator){take, give, cache}; }
