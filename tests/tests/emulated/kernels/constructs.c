// OpenMP's constructs and C's control flow, on the real device runtime. Each returns 0 if right.
#include "named.h"
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

NAMED(prints) {
  int number = -7;
  printf("before\n");
#pragma omp target
  printf("%d %lu %5.2f %g %c [%-6s] %#x 100%%\n", number, -1ul, 2.5, 1e100, 'x', "text", 255);
  printf("after\n");
  return 0;
}

NAMED(prints_its_order) {
#pragma omp target teams distribute parallel for num_teams(4) thread_limit(32)
  for (int i = 0; i < 4 * 32; i++)
    printf("%d\n", i);
  return 0;
}

// With more than 1024 teams, the runtime has later teams wait for earlier ones.
NAMED(reduces_over_many_teams) {
  long sum = 0;
  double most = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : most) num_teams(1100) thread_limit(32)
  for (int i = 0; i < 50000; i++) {
    sum += i;
    most = i % 977 > most ? i % 977 : most;
  }
  return sum != 50000l * 49999 / 2 || most != 976;
}

NAMED(reduces_over_part_of_a_warp) {
  int wrong = 0;
  for (int threads = 1; threads < 130; threads += 13) {
    int sum = 0;
#pragma omp target parallel for reduction(+ : sum) num_threads(threads) map(sum)
    for (int i = 0; i < 1000; i++)
      sum += i;
    wrong |= sum != 499500;
  }
  return wrong;
}

NAMED(nests_parallel_in_teams) {
  int rows[20];
#pragma omp target teams distribute map(from : rows) num_teams(5)
  for (int row = 0; row < 20; row++) {
    int tile[100], sum = 0, scale = row + 1;
#pragma omp parallel for
    for (int i = 0; i < 100; i++)
      tile[i] = i * scale;
    scale = tile[1];
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 100; i++)
      sum += tile[99 - i] + scale;
    rows[row] = sum;
  }
  for (int row = 0; row < 20; row++)
    if (rows[row] != 5050 * (row + 1))
      return 1;
  return 0;
}

NAMED(schedules_loops) {
  int total = 0, last = 0;
#pragma omp target parallel num_threads(64) map(total, last)
  {
#pragma omp for schedule(dynamic, 3) reduction(+ : total)
    for (int i = 0; i < 200; i++)
      total += i;
#pragma omp for schedule(static, 7) lastprivate(last)
    for (int i = 0; i < 200; i++)
      last = i;
  }
  return total != 19900 || last != 199;
}

NAMED(runs_a_single_block) {
  int once = 0, seen = 0;
#pragma omp target parallel num_threads(64) map(once, seen)
  {
#pragma omp single
    once++;
#pragma omp atomic
    seen += once;
  }
  return once != 1 || seen != 64;
}

NAMED(takes_a_lock_across_teams) {
  int count = 0;
  omp_lock_t lock;
#pragma omp target data map(alloc : lock)
  {
#pragma omp target
    omp_init_lock(&lock);
#pragma omp target teams distribute parallel for num_teams(6) thread_limit(32) map(count)
    for (int i = 0; i < 300; i++) {
      if (i % 2)
        omp_set_lock(&lock);
      else
        while (!omp_test_lock(&lock)) {}
      count++;
      omp_unset_lock(&lock);
    }
  }
  return count != 300;
}

NAMED(updates_atomically) {
  struct { float sum; double product; char small; short middle; long least; unsigned bits; } all = {0, 1, 0, 0, 99, 0};
#pragma omp target teams distribute parallel for map(all) num_teams(3)
  for (int i = 0; i < 100; i++) {
#pragma omp atomic
    all.sum += 0.5f;
#pragma omp atomic
    all.product *= 2;
#pragma omp atomic
    all.small++;
#pragma omp atomic
    all.middle -= 3;
#pragma omp atomic compare
    all.least = all.least > -i ? -i : all.least;
#pragma omp atomic
    all.bits |= 1u << i % 20;
  }
  return all.sum != 50 || all.product != 0x1p100 || all.small != 100 || all.middle != -300 ||
         all.least != -99 || all.bits != 0xfffff;
}

#pragma omp begin declare target
typedef struct { char tag; double weight; short parts[5]; } Record;

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static int negate(int n) { return -n; }

__attribute__((noinline)) static Record shuffled(Record record, int n) {
  record.parts[n % 5] += record.tag;
  record.weight *= n;
  return record;
}

static int calls(int n) {
  int (*volatile functions[])(int) = {fibonacci, negate};
  Record record = shuffled((Record){3, 1.5, {1, 2, 3, 4, 5}}, n);
  int *cells = malloc(sizeof(int) * (n + 1));
  cells[n] = functions[n % 2](n % 13) + record.parts[n % 3] + (int)record.weight;
  int result = cells[n];
  free(cells);
  switch (n % 7) {
  case 0: return result * 3;
  case 1: return result ^ 0x55;
  case 2: return result / 3;
  case 3: return result % 5;
  case 4: return result >> 1;
  case 5: return ~result;
  default: return result;
  }
}
#pragma omp end declare target

NAMED(calls_recurses_and_allocates) {
  int results[100];
#pragma omp target teams distribute parallel for map(from : results)
  for (int i = 0; i < 100; i++)
    results[i] = calls(i);
  for (int i = 0; i < 100; i++)
    if (results[i] != calls(i))
      return 1;
  return 0;
}

void *llvm_omp_target_dynamic_shared_alloc(void);

NAMED(uses_dynamic_shared_memory) {
  int reversed[64];
#pragma omp target parallel num_threads(64) map(from : reversed) ompx_dyn_cgroup_mem(64 * sizeof(int))
  {
    int *tile = llvm_omp_target_dynamic_shared_alloc(), me = omp_get_thread_num();
    tile[me] = me;
#pragma omp barrier
    reversed[me] = tile[63 - me];
  }
  for (int i = 0; i < 64; i++)
    if (reversed[i] != 63 - i)
      return 1;
  return 0;
}

NAMED(runs_sections_and_a_nested_region) {
  int counts[3] = {0};
#pragma omp target teams num_teams(1) thread_limit(64) map(counts)
#pragma omp parallel
  {
#pragma omp masked
    counts[0]++;
#pragma omp sections
    {
#pragma omp section
      counts[1] += 3;
    }
#pragma omp parallel for
    for (int i = 0; i < 2; i++) {
#pragma omp atomic write
      counts[2] = omp_get_level();
    }
  }
  return counts[0] != 1 || counts[1] != 3 || counts[2] != 2;
}
