/* Which earlier steps each step must wait for, when steps run side by side. */
#include "runtime/passes/passes.h"
#include "runtime/plan/plan.h"

typedef struct {
  int writer; /* a step, counted from 1 */
  RP_LIST(int) readers;
} history;

static bool writes(const rp_step *step, int buffer) {
  return step->kind == RP_STEP_WHILE ? rp_updates_in_place(step->instr, buffer)
                                     : buffer >= step->operand_count;
}

static void wait_for(rp_arena *arena, rp_plan *plan, int *last_waiter, int waiter, int earlier) {
  if (earlier == 0 || earlier == waiter || last_waiter[earlier] == waiter) return;
  last_waiter[earlier] = waiter;
  RP_PUSH(arena, plan->steps.at[waiter - 1]->waits, earlier - 1);
}

void rp_plan_find_waits(rp_arena *arena, rp_plan *plan) {
  history *histories = RP_NEW(arena, history, plan->slots.count);
  int *last_waiter = RP_NEW(arena, int, plan->steps.count + 1), last_effect = 0;
  for (int s = 1; s <= plan->steps.count; s++) {
    const rp_step *step = plan->steps.at[s - 1];
    if (step->kind != RP_STEP_COPY && rp_has_effect(step->instr)) {
      wait_for(arena, plan, last_waiter, s, last_effect);
      last_effect = s;
    }
    for (int i = 0; i < step->buffer_count; i++) {
      history *h = &histories[step->buffers[i]->id];
      wait_for(arena, plan, last_waiter, s, h->writer);
      if (!writes(step, i)) {
        RP_PUSH(arena, h->readers, s);
        continue;
      }
      for (int r = 0; r < h->readers.count; r++)
        wait_for(arena, plan, last_waiter, s, h->readers.at[r]);
      h->readers.count = 0;
      h->writer = s;
    }
  }
}
