/* A hash map from byte strings to pointers, held in an arena. */
#ifndef RP_CODEC_BASE_MAP_H
#define RP_CODEC_BASE_MAP_H

#include "codec/base/arena.h"

/* Zeroed, it is empty. */
typedef struct {
  struct rp_map_entry *entries;
  size_t count, capacity;
} rp_map;

/* The value under a key, or NULL. */
void *rp_map_get(const rp_map *map, const void *key, size_t size);
/* The place of the value under a key, which holds NULL if the key is new, and is valid until the
 * next call. The key is copied. Returns NULL only if an unguarded arena is out of memory. */
void **rp_map_slot(rp_map *map, rp_arena *arena, const void *key, size_t size);

#endif
