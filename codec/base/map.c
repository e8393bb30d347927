#include "codec/base/map.h"

#include <string.h>
#include <xxhash.h>

struct rp_map_entry {
  const void *key; /* NULL in a free entry */
  size_t size;
  uint64_t hash;
  void *value;
};

/* The entry that holds the key, or the free one where it belongs. */
static struct rp_map_entry *probe(const rp_map *map, const void *key, size_t size, uint64_t hash) {
  for (size_t i = hash;; i++) {
    struct rp_map_entry *entry = &map->entries[i & (map->capacity - 1)];
    if (!entry->key) return entry;
    if (entry->hash == hash && entry->size == size &&
        (size == 0 || memcmp(entry->key, key, size) == 0))
      return entry;
  }
}

static bool grow(rp_map *map, rp_arena *arena) {
  rp_map larger = {.count = map->count, .capacity = RP_MAX(2 * map->capacity, 8)};
  larger.entries = RP_NEW(arena, struct rp_map_entry, larger.capacity);
  if (!larger.entries) return false;
  for (size_t i = 0; i < map->capacity; i++) {
    const struct rp_map_entry *entry = &map->entries[i];
    if (entry->key) *probe(&larger, entry->key, entry->size, entry->hash) = *entry;
  }
  *map = larger;
  return true;
}

void *rp_map_get(const rp_map *map, const void *key, size_t size) {
  return map->count ? probe(map, key, size, XXH3_64bits(key, size))->value : NULL;
}

void **rp_map_slot(rp_map *map, rp_arena *arena, const void *key, size_t size) {
  if (3 * (map->count + 1) > 2 * map->capacity && !grow(map, arena)) return NULL;
  uint64_t hash = XXH3_64bits(key, size);
  struct rp_map_entry *entry = probe(map, key, size, hash);
  if (!entry->key) {
    const void *copy = rp_arena_copy(arena, key, size, 1);
    if (!copy) return NULL;
    *entry = (struct rp_map_entry){copy, size, hash, NULL};
    map->count++;
  }
  return &entry->value;
}
