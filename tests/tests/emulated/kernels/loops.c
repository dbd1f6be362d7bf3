// Loops with no schedule, which offload turns into one stride over the grid. Each returns 0 if right.
#include "named.h"
#include <omp.h>

#define PRAGMA(text) _Pragma(#text)

// Counts the visits to each of `n` cells, and to one more that must get none.
#define CHECK(type, clauses)                                                                       \
  {                                                                                                \
    int visits[1001] = {0};                                                                        \
    long sum = 0;                                                                                  \
    PRAGMA(omp target teams distribute parallel for reduction(+ : sum) clauses)                    \
    for (type i = 0; i < n; i++)                                                                   \
      visits[i]++, sum += i;                                                                       \
    wrong |= sum != n * (n - 1) / 2;                                                               \
    for (int i = 0; i < 1001; i++)                                                                 \
      wrong |= visits[i] != (i < n);                                                               \
  }

NAMED(runs_each_iteration_once) {
  int wrong = 0, sizes[] = {0, 1, 33, 127, 128, 129, 384, 385, 1000};
  for (int size = 0; size < 9; size++) {
    int n = sizes[size], threads = 7 + size * 20;
    // The runtime makes these teams smaller than their chunks.
    CHECK(int, )
    CHECK(unsigned, num_teams(3))
    CHECK(long, num_teams(5) thread_limit(threads))
  }
  return wrong;
}

NAMED(keeps_the_last_iteration_s_value) {
  int last = 0;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(1) lastprivate(last) map(last)
  for (int i = 0; i < 101; i++)
    last = i;
  return last != 100;
}

// A thread keeps its private copy from one iteration to the next only inside one parallel region.
NAMED(opens_one_region_for_each_team) {
  int earlier = 0, counts[640];
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(32) firstprivate(earlier)
  for (int i = 0; i < 640; i++)
    counts[i] = earlier++ * 64 + omp_get_team_num() * 32 + omp_get_thread_num();
  for (int i = 0; i < 640; i++)
    if (counts[i] != i)
      return 1;
  return 0;
}
