// One library for each value of USES. Each has the same `probe`, and one more region.
#include <omp.h>

#pragma omp begin declare target
__attribute__((noinline)) static int place(void) {
  return 1000 * omp_get_level() + omp_get_num_threads() + omp_get_thread_num();
}

static int inner_level(void) {
  int level;
#pragma omp parallel
  level = omp_get_level();
  return level;
}
#pragma omp end declare target

static int probe(void) {
  int sum = 0;
#pragma omp target teams distribute num_teams(2) thread_limit(64) map(sum)
  for (int team = 0; team < 2; team++) {
#pragma omp parallel num_threads(32)
#pragma omp atomic
    sum += place();
  }
  return sum == 2 * (32 * 1032 + 31 * 16);
}

int is_right(int zero) {
  int right = 0;
#pragma omp target parallel num_threads(32) map(right) if (parallel : USES != 'i' || zero)
  {
#if USES == 'n'
    int (*volatile nested)(void) = inner_level;
    int is_right = nested() == 2 && omp_get_level() == 1;
#elif USES == 't'
    // A task's settings end with it.
    int before = omp_get_max_threads();
#pragma omp task if (0)
    omp_set_num_threads(3);
    int is_right = omp_get_max_threads() == before;
#else
    int is_right = omp_get_level() == 1;
#endif
#pragma omp atomic
    right += is_right;
  }
  return right == (USES == 'i' ? 1 : 32) && probe();
}
