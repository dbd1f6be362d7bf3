// In each function two threads or teams touch one place in no order, on the marked line.
#include <omp.h>

int finds_a_maximum_with_no_reduction(void) {
  int most = -1;
#pragma omp target teams distribute parallel for map(most)
  for (int i = 0; i < 500; i++)
    most = i > most ? i : most; // race
  return 0;
}

int fills_a_histogram_with_no_atomic(void) {
  int bins[7] = {0};
#pragma omp target teams distribute parallel for map(bins)
  for (int i = 0; i < 700; i++)
    bins[i % 7]++; // race
  return 0;
}

int depends_on_a_neighbour_in_a_long_loop(void) {
  static int chain[50000];
#pragma omp target teams distribute parallel for map(chain)
  for (int i = 1; i < 50000; i++)
    chain[i] = chain[i - 1] + 1; // race
  return 0;
}

int reverses_a_string_in_place(void) {
  char text[] = "abcdefghijklmnop";
#pragma omp target parallel for num_threads(4) map(text)
  for (int i = 0; i < 16; i++)
    text[i] = text[15 - i]; // race
  return 0;
}

int forgets_a_barrier_between_rounds(void) {
  int sums[4] = {1, 2, 3, 4};
#pragma omp target parallel num_threads(4) map(sums)
  for (int stride = 2, me = omp_get_thread_num(); stride > 0; stride /= 2)
    if (me < stride)
      sums[me] += sums[me + stride]; // race
  return 0;
}

int runs_ahead_of_a_nowait_loop(void) {
  int rows[3][64] = {{1}};
#pragma omp target parallel num_threads(4) map(rows)
  for (int row = 1; row < 3; row++) {
#pragma omp for nowait
    for (int i = 0; i < 64; i++)
      rows[row][i] = rows[row - 1][63 - i] + 1; // race
  }
  return 0;
}

int shares_a_variable_within_a_team(void) {
  int totals[2];
#pragma omp target teams distribute num_teams(2) map(from : totals)
  for (int team = 0; team < 2; team++) {
    int total = 0;
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 64; i++)
      total += i; // race
    totals[team] = total;
  }
  return 0;
}

int adds_from_every_team(void) {
  int sum = 0;
#pragma omp target teams num_teams(4) map(sum)
  sum += omp_get_team_num() + 1; // race
  return 0;
}

int mixes_an_atomic_with_a_plain_read(void) {
  int count = 0, seen = 0;
#pragma omp target parallel num_threads(4) map(count) reduction(+ : seen)
  seen += omp_get_thread_num() ? __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED) : count; // race
  return 0;
}

int uses_two_locks_for_one_place(void) {
  int count = 0;
#pragma omp target map(count)
  {
    omp_lock_t locks[2];
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
#pragma omp parallel num_threads(2)
    {
      omp_set_lock(&locks[omp_get_thread_num()]);
      count++; // race
      omp_unset_lock(&locks[omp_get_thread_num()]);
    }
  }
  return 0;
}

int reduces_in_each_team_but_not_across_them(void) {
  int sum = 0;
#pragma omp target teams distribute map(sum)
  for (int row = 0; row < 8; row++) {
#pragma omp parallel for reduction(+ : sum) // race
    for (int i = 0; i < 100; i++)
      sum++;
  }
  return 0;
}
