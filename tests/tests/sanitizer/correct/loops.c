// Loops, reductions and private data. Each function returns 0 if right.
#include <omp.h>

struct best {
  double value;
  int index;
};
#pragma omp declare reduction(better : struct best : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out) initializer(omp_priv = {-1, -1})

int reduces_sections_and_structs_across_teams(void) {
  int bins[8] = {0};
  struct best best = {-1, -1};
#pragma omp target teams distribute parallel for num_teams(4) reduction(+ : bins[2 : 4]) reduction(better : best)
  for (int i = 0; i < 400; i++) {
    bins[2 + i % 4]++;
    if (i * 7 % 400 > best.value)
      best = (struct best){i * 7 % 400, i};
  }
  return bins[1] != 0 || bins[2] != 100 || bins[5] != 100 || best.index != 57;
}

int reduces_a_tile_in_each_team(void) {
  long total = 0;
#pragma omp target teams distribute num_teams(3) reduction(+ : total)
  for (int row = 0; row < 12; row++) {
    int tile[50], sum = 0;
#pragma omp parallel for
    for (int i = 0; i < 50; i++)
      tile[i] = row;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 50; i++)
      sum += tile[49 - i];
    total += sum;
  }
  return total != 3300;
}

#define PRAGMA(text) _Pragma(#text)
#define PASS(...)                                                                                  \
  PRAGMA(omp for schedule(__VA_ARGS__))                                                            \
  for (int i = 0; i < 97; i++)                                                                     \
    cells[i]++;

int uses_every_schedule(void) {
  char cells[97] = {0};
#pragma omp target parallel num_threads(4) map(cells)
  {
    PASS(static) PASS(static, 1) PASS(dynamic) PASS(dynamic, 7)
    PASS(guided) PASS(auto) PASS(runtime)
  }
  return cells[0] != 7 || cells[96] != 7;
}

int collapses_and_vectorises(void) {
  short grid[9][11];
  int sum = 0;
#pragma omp target data map(from : grid)
  {
#pragma omp target teams distribute parallel for collapse(2)
    for (int y = 0; y < 9; y++)
      for (int x = 0; x < 11; x++)
        grid[y][x] = y * 11 + x;
#pragma omp target teams loop reduction(+ : sum)
    for (int y = 0; y < 9; y++) {
#pragma omp simd reduction(+ : sum)
      for (int x = 0; x < 11; x++)
        sum += grid[8 - y][x];
    }
  }
  return sum != 4851;
}

int privatises_arrays_and_counters(void) {
  int seed[3] = {1, 2, 3}, last[2] = {0}, out[80], at = 0;
#pragma omp target map(to : seed) map(last, at) map(from : out)
#pragma omp parallel for num_threads(4) firstprivate(seed) lastprivate(last) linear(at : 2)
  for (int i = 0; i < 40; i++) {
    seed[0] = i;
    out[at] = last[0] = seed[0];
    out[at + 1] = last[1] = seed[2];
    at += 2;
  }
  return last[0] != 39 || last[1] != 3 || out[78] != 39 || seed[0] != 1;
}

int reuses_scratch_for_each_thread(void) {
  int scratch[3][4][2], sum = 0;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(4) map(alloc : scratch) reduction(+ : sum)
  for (int i = 0; i < 300; i++) {
    int *mine = scratch[omp_get_team_num()][omp_get_thread_num()];
    mine[0] = i;
    mine[1] = mine[0] + 1;
    sum += mine[1];
  }
  return sum != 45150;
}

int keeps_a_large_private_array(void) {
  int out[16];
#pragma omp target teams distribute parallel for map(from : out)
  for (int i = 0; i < 16; i++) {
    int steps[4000];
    steps[0] = i;
    for (int j = 1; j < 4000; j++)
      steps[j] = steps[j - 1] + 1;
    out[i] = steps[3999];
  }
  return out[15] != 4014;
}
