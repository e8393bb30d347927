#include "runtime/client/host/pool.h"

#include <dirent.h>
#include <fenv.h>
#include <sched.h>

#include "runtime/client/sync.h"
#include "tests/support/test.h"

enum { WORKERS = 4, MAX_TASKS = 1000 };

static rp_pool *new_pool(int workers) {
  rp_env env = test_env();
  rp_pool *pool;
  assert_ok(rp_pool_create(workers, &pool, &env));
  return pool;
}

/* Not atomic, so that ThreadSanitizer checks the ordering that the pool promises. */
typedef struct {
  int done[MAX_TASKS];
  int64_t by_worker[WORKERS];
} tally;

static void count_task(const void *context, int64_t task, int worker) {
  tally *counts = (tally *)context;
  counts->done[task]++;
  counts->by_worker[worker]++;
}

/* Returns NULL if every task of every job was done once. */
static void *run_many_jobs(void *pool) {
  tally counts = {0};
  for (int round = 0; round < 3000; round++) {
    int count = round % 7 ? round % 11 : round % MAX_TASKS;
    rp_pool_run(pool, count_task, &counts, count);
    int64_t total = 0;
    for (int i = 0; i < WORKERS; i++) total += counts.by_worker[i];
    for (int i = 0; i < count; i++)
      if (counts.done[i] != 1) return pool;
    if (total != count) return pool;
    memset(&counts, 0, sizeof counts);
  }
  return NULL;
}

static void each_task_runs_once(void **state) {
  (void)state;
  for (int workers = 1; workers <= WORKERS; workers++) {
    rp_pool *pool = new_pool(workers);
    assert_null(run_many_jobs(pool));
    rp_pool_free(pool);
  }
}

static void callers_share_a_pool_even_while_it_stops(void **state) {
  (void)state;
  rp_pool *pool = new_pool(WORKERS);
  pthread_t callers[4];
  for (size_t i = 0; i < RP_COUNT(callers); i++)
    assert_int_equal(pthread_create(&callers[i], NULL, run_many_jobs, pool), 0);
  for (size_t i = 0; i < RP_COUNT(callers); i++) {
    void *failed;
    pthread_join(callers[i], &failed);
    assert_null(failed);
    rp_pool_stop(pool);
  }
  rp_pool_free(pool);
}

/* Each worker's first task waits until all workers have one. */
typedef struct {
  pthread_barrier_t barrier;
  int64_t first_task[WORKERS];
  float third[WORKERS];
  bool met[WORKERS];
} meeting;

static void meet(const void *context, int64_t task, int worker) {
  meeting *all = (meeting *)context;
  if (all->met[worker]) return;
  volatile float one = 1, three = 3;
  all->met[worker] = true;
  all->first_task[worker] = task;
  all->third[worker] = one / three;
  pthread_barrier_wait(&all->barrier);
}

static meeting hold_meeting(rp_pool *pool, int64_t count) {
  meeting all = {0};
  pthread_barrier_init(&all.barrier, NULL, WORKERS);
  rp_pool_run(pool, meet, &all, count);
  pthread_barrier_destroy(&all.barrier);
  return all;
}

static void each_worker_starts_on_its_own_share(void **state) {
  (void)state;
  rp_pool *pool = new_pool(WORKERS);
  for (int round = 0; round < 20; round++)
    assert_memory_equal(hold_meeting(pool, 42).first_task, ((int64_t[]){0, 11, 22, 32}),
                        WORKERS * sizeof(int64_t));
  rp_pool_free(pool);
}

static void tasks_get_the_callers_floating_point_mode(void **state) {
  (void)state;
  rp_pool *pool = new_pool(WORKERS);
  meeting nearest = hold_meeting(pool, WORKERS);
  fesetround(FE_DOWNWARD);
  meeting down = hold_meeting(pool, WORKERS);
  fesetround(FE_TONEAREST);
  meeting again = hold_meeting(pool, WORKERS);
  for (int i = 0; i < WORKERS; i++) {
    assert_true(down.third[i] < nearest.third[i]);
    assert_true(again.third[i] == nearest.third[i]);
  }
  rp_pool_free(pool);
}

typedef struct {
  atomic_int done;
  atomic_bool stuck;
} hold_up;

/* The other worker's first task lasts until all the rest are done. */
static void hold_up_worker(const void *context, int64_t task, int worker) {
  hold_up *job = (hold_up *)context;
  if (worker) job->stuck = true;
  while (worker ? job->done < MAX_TASKS - 1 : task == 0 && !job->stuck) sched_yield();
  job->done++;
}

static void the_share_of_a_slow_worker_is_taken_over(void **state) {
  (void)state;
  rp_pool *pool = new_pool(2);
  hold_up job = {0};
  rp_pool_run(pool, hold_up_worker, &job, MAX_TASKS);
  assert_int_equal(job.done, MAX_TASKS);
  rp_pool_free(pool);
}

static int thread_count(void) {
  DIR *tasks = opendir("/proc/self/task");
  assert_non_null(tasks);
  int count = 0;
  for (const struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

/* It comes first, since the threads of other tests may be listed for a while after they end. */
static void threads_start_when_there_is_a_task_for_them(void **state) {
  (void)state;
  rp_pool *first = new_pool(2); /* a sanitizer starts a thread of its own with the first of ours */
  rp_pool_run(first, count_task, &(tally){0}, 2);
  int before = thread_count();
  rp_pool *pool = new_pool(WORKERS);
  for (int count = 1; count <= WORKERS + 1; count++) {
    rp_pool_run(pool, count_task, &(tally){0}, count);
    assert_int_equal(thread_count() - before, RP_MIN(count, WORKERS) - 1);
  }
  rp_pool_free(pool);
  rp_pool_free(first);
}

static void the_cpu_count_follows_the_affinity_mask(void **state) {
  (void)state;
  cpu_set_t usual, one;
  assert_int_equal(sched_getaffinity(0, sizeof usual, &usual), 0);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  int narrowed = rp_cpu_count();
  assert_int_equal(sched_setaffinity(0, sizeof usual, &usual), 0);
  assert_int_equal(narrowed, 1);
  assert_int_equal(rp_cpu_count(), CPU_COUNT(&usual));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(threads_start_when_there_is_a_task_for_them),
      cmocka_unit_test(each_task_runs_once),
      cmocka_unit_test(callers_share_a_pool_even_while_it_stops),
      cmocka_unit_test(each_worker_starts_on_its_own_share),
      cmocka_unit_test(tasks_get_the_callers_floating_point_mode),
      cmocka_unit_test(the_share_of_a_slow_worker_is_taken_over),
      cmocka_unit_test(the_cpu_count_follows_the_affinity_mask),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
