#define _GNU_SOURCE
#include <offload.h>
#include <omp.h>
#include <stddef.h>

#ifdef __NVPTX__
#pragma omp begin declare target
static int route(void) { return 0; }
#pragma omp end declare target
#else
#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>
#pragma omp begin declare target
// Bit 0 says that libomptarget has made this launch, and bit 1 that libomp has started a league.
static int route(void) {
  void *frames[64];
  int route = 0;
  for (int i = backtrace(frames, 64); i--;) {
    Dl_info info;
    if (dladdr(frames[i], &info) && info.dli_sname)
      route |= !strcmp(info.dli_sname, "__tgt_target_kernel") | !strcmp(info.dli_sname, "__kmpc_fork_teams") << 1;
  }
  return route;
}
#pragma omp end declare target
#endif

int launches;
#pragma omp declare target(launches)

#define TWICE for (size_t i = 0; i < n; i++) y[i] = i ? 2 * x[i] : route();

OFFLOAD_SAFE void twice(OFFLOAD_INFER size_t n, const int *x, int *y) {
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(from : y[0 : n])
  TWICE
}

OFFLOAD_SAFE void twice_in_teams(OFFLOAD_INFER size_t n, const int *x, int *y) {
#pragma omp target teams distribute parallel for num_teams(2) map(to : x[0 : n]) map(from : y[0 : n])
  TWICE
}

/// The second construct reaches the runtime, which must find the slices where the first has worked.
OFFLOAD_SAFE void twice_and_more(OFFLOAD_INFER size_t n, const int *x, int *y) {
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(from : y[0 : n])
  TWICE
  int table[100] = {[99] = 1};
#pragma omp target map(tofrom : y[0 : n]) firstprivate(table)
  y[1] += table[99];
}

/// Its digits are the sum, the last index, a variable that is only sent, and the route.
OFFLOAD_SAFE int variables(OFFLOAD_INFER size_t n, const int *x) {
  int sum = 1, last = 0, sent = 7, taken = 0;
#pragma omp target teams distribute parallel for map(to : x[0 : n], sent) map(last, taken) reduction(+ : sum) lastprivate(last)
  for (int i = 0; i < (int)n; i++) {
    sum += x[i];
    last = i;
    if (i == 0) {
      taken = route() + sent - 7;
      sent = 0;
    }
  }
  return ((sum * 10 + last) * 10 + sent) * 10 + taken;
}

/// Regions that use a whole variable, of which a later part is mapped already. Each digit is 1.
OFFLOAD_SAFE int mapped_parts(void) {
  int pair[2] = {0, 0}, cells[100] = {0};
  struct { int length, *cells; } vector = {100, cells};
#pragma omp target data map(pair[1 : 1])
#pragma omp target
  pair[1] = 1;
#pragma omp target data map(vector.cells, vector.cells[0 : 100])
#pragma omp target
  vector.cells[5] = 1;
  return 10 * pair[1] + cells[5];
}

/// How often `lastprivate` was wrong. libomp's threads would steal the chunks of this schedule.
OFFLOAD_SAFE int lost_last_values(int rounds) {
  int lost = 0;
  while (rounds--) {
    int last = 0;
#pragma omp target parallel for schedule(dynamic, 4) num_threads(8) lastprivate(last) map(last)
    for (int i = 0; i < 385; i++)
      last = i;
    lost += last != 384;
  }
  return lost;
}

// Only the optimiser finds that `one` is a constant.
#define IS_OPTIMISED(clause)                                                                       \
  int answer = -1;                                                                                 \
  _Pragma(clause) {                                                                                \
    int one = 1;                                                                                   \
    answer = __builtin_constant_p(one);                                                            \
  }                                                                                                \
  return answer;

OFFLOAD_SAFE int plain_region(void) { IS_OPTIMISED("omp target map(answer)") }
int region_with_if(int wanted) { IS_OPTIMISED("omp target map(answer) if(wanted)") }
int region_with_device(void) { IS_OPTIMISED("omp target map(answer) device(omp_get_initial_device())") }

OFFLOAD_SAFE int count(void) {
  int count;
#pragma omp target map(from : count)
  count = ++launches;
  return count;
}

#define FIVE(x) x##0 = 1, x##1 = 2, x##2 = 3, x##3 = 4, x##4 = 5
#define SUM(x) x##0 + x##1 + x##2 + x##3 + x##4

/// One region has all the arguments that a direct call takes, and the other more.
OFFLOAD_SAFE double many_arguments(void) {
  double FIVE(a), FIVE(b), FIVE(c), FIVE(d), FIVE(e), first, second;
#pragma omp target map(from : first)
  first = SUM(a) + SUM(b) + SUM(c) + SUM(d) + e3 + e4;
#pragma omp target map(from : second)
  second = SUM(a) + SUM(b) + SUM(c) + SUM(d) + SUM(e);
  return 100 * first + second;
}
