/* Places temporaries in the workspace, so that those never alive together share memory. */
#include <string.h>

#include "runtime/plan/plan.h"

typedef struct {
  uint64_t start, end;
} gap;

typedef struct {
  rp_arena *arena;
  RP_LIST(gap) gaps; /* in order, and never adjacent */
  uint64_t size;
} heap;

static void remove_gap(heap *h, int at) {
  memmove(&h->gaps.at[at], &h->gaps.at[at + 1], (size_t)(--h->gaps.count - at) * sizeof(gap));
}

static uint64_t width(gap g) { return g.end - g.start; }

/* Takes the smallest gap that fits, or else grows the heap, through its last gap if that ends it.
 */
static uint64_t take(heap *h, uint64_t bytes) {
  int best = -1, last = h->gaps.count - 1;
  for (int i = 0; i <= last; i++)
    if (width(h->gaps.at[i]) >= bytes &&
        (best < 0 || width(h->gaps.at[i]) < width(h->gaps.at[best])))
      best = i;
  if (best < 0 && last >= 0 && h->gaps.at[last].end == h->size) best = last;
  uint64_t start = best < 0 ? h->size : h->gaps.at[best].start, end = rp_size_after(start, bytes);
  if (best >= 0 && end >= h->gaps.at[best].end)
    remove_gap(h, best);
  else if (best >= 0)
    h->gaps.at[best].start = end;
  h->size = RP_MAX(h->size, end);
  return start;
}

static void give_back(heap *h, gap freed) {
  int at = 0;
  while (at < h->gaps.count && h->gaps.at[at].start < freed.start) at++;
  RP_PUSH(h->arena, h->gaps, freed);
  gap *gaps = h->gaps.at;
  memmove(&gaps[at + 1], &gaps[at], (size_t)(h->gaps.count - 1 - at) * sizeof(gap));
  gaps[at] = freed;
  for (int i = RP_MIN(at, h->gaps.count - 2); i >= RP_MAX(at - 1, 0); i--) {
    if (gaps[i].end != gaps[i + 1].start) continue;
    gaps[i].end = gaps[i + 1].end;
    remove_gap(h, i + 1);
  }
}

/* Buffer `i` of a step, or after the last its scratch; NULL unless it takes room in the workspace.
 */
static rp_slot *temporary(const rp_step *step, int i) {
  rp_slot *slot = i < step->buffer_count ? step->buffers[i] : step->scratch;
  return slot && slot->kind == RP_SLOT_TEMPORARY && slot->bytes ? slot : NULL;
}

void rp_plan_place_slots(rp_arena *arena, rp_plan *plan, bool reuse) {
  heap h = {.arena = arena};
  bool *held = RP_NEW(arena, bool, plan->slots.count);
  for (int s = 0; s < plan->steps.count; s++) {
    const rp_step *step = plan->steps.at[s];
    for (int i = 0; i <= step->buffer_count; i++) {
      rp_slot *slot = temporary(step, i);
      if (!slot || held[slot->id]) continue;
      slot->offset = take(&h, rp_size_after(0, slot->bytes));
      held[slot->id] = true;
    }
    for (int i = 0; reuse && i <= step->buffer_count; i++) {
      const rp_slot *slot = temporary(step, i);
      if (!slot || slot->last != s || !held[slot->id]) continue;
      give_back(&h, (gap){slot->offset, rp_size_after(slot->offset, slot->bytes)});
      held[slot->id] = false;
    }
  }
  plan->workspace = h.size;
}
