#include <ompx.h>

#define BARE _Pragma("omp target teams ompx_bare num_teams(3) thread_limit(2) map(tofrom : five)")

int bare(int five) {
  BARE { __atomic_fetch_add(&five, 1, __ATOMIC_RELAXED); }
  return five != 11;
}

static int width(void) { return ompx_block_dim(0); }

int asks_the_hardware(int five) {
#pragma omp target parallel num_threads(2) map(from : five)
#pragma omp masked
  five = width();
  return five < 2;
}

int plain(int five) {
#pragma omp target map(tofrom : five)
  five++;
  return five != 6;
}
