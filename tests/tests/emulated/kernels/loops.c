// Loops that offload turns into one stride over the grid, or mends. Each returns 0 if right.
#include "named.h"
#include <omp.h>
#include <stdio.h>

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

#define LAST(type, construct)                                                                      \
  {                                                                                                \
    int last = -1, pair[2] = {-1, -1};                                                             \
    PRAGMA(omp target construct lastprivate(last, pair) map(last, pair))                           \
    for (type i = 0; i < n; i++)                                                                   \
      last = i, pair[0] = 1, pair[1] = 2 * i;                                                      \
    if (last != n - 1 || pair[0] != 1 || pair[1] != 2 * last)                                      \
      wrong = printf("line %d with %d: %d\n", __LINE__, n, last);                                  \
  }

NAMED(keeps_the_last_iteration_s_value) {
  int wrong = 0, sizes[] = {1, 5, 32, 129, 385, 700};
  for (int size = 0; size < 6; size++) {
    int n = sizes[size];
    LAST(int, teams distribute parallel for)
    LAST(unsigned, teams distribute parallel for num_teams(3) thread_limit(96))
    LAST(long, teams distribute parallel for num_teams(7) schedule(static, 7))
    LAST(int, teams distribute parallel for num_teams(2) dist_schedule(static, 50) schedule(dynamic))
    LAST(int, teams distribute parallel for simd num_teams(3) schedule(static))
    LAST(int, teams distribute num_teams(7) dist_schedule(static, 3))
    LAST(int, parallel for num_threads(96) schedule(static, 1))
  }
  return wrong;
}

NAMED(keeps_the_last_value_of_an_inner_loop) {
  int last = -1, pair[2] = {-1, -1};
#pragma omp target teams distribute num_teams(3) lastprivate(last, pair) map(last, pair)
  for (int outer = 0; outer < 4; outer++) {
#pragma omp parallel for lastprivate(last, pair)
    for (int i = 0; i < 70; i++)
      last = 100 * outer + i, pair[0] = outer, pair[1] = i;
  }
  return last != 369 || pair[0] != 3 || pair[1] != 69;
}

NAMED(reduces_shorts) {
  short sum = 0, least = 0, most = 0, values[300];
  for (int i = 0; i < 300; i++)
    values[i] = i - 200;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(min : least) reduction(max : most)
  for (int i = 0; i < 300; i++) {
    sum += values[i];
    least = values[i] < least ? values[i] : least;
    most = values[i] > most ? values[i] : most;
  }
  return sum != -15150 || least != -200 || most != 99;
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
