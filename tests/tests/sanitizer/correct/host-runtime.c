// Constructs that only the host's OpenMP runtime has in full. Each function returns 0 if right.
#include <omp.h>

int takes_a_nested_lock(void) {
  int count = 0;
#pragma omp target map(count)
  {
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 40; i++) {
      omp_set_nest_lock(&lock);
      omp_set_nest_lock(&lock);
      count++;
      omp_unset_nest_lock(&lock);
      count++;
      omp_unset_nest_lock(&lock);
    }
    omp_destroy_nest_lock(&lock);
  }
  return count != 80;
}

int broadcasts_with_copyprivate(void) {
  int wrong = 0;
#pragma omp target parallel num_threads(4) reduction(| : wrong)
  {
    int values[3];
#pragma omp single copyprivate(values)
    for (int i = 0; i < 3; i++)
      values[i] = i + 1;
    wrong |= values[0] + values[1] + values[2] != 6;
  }
  return wrong;
}

int runs_iterations_in_order(void) {
  int chain[50] = {0};
#pragma omp target parallel for ordered schedule(dynamic) num_threads(4) map(chain)
  for (int i = 1; i < 50; i++) {
#pragma omp ordered
    chain[i] = chain[i - 1] + 1;
  }
  return chain[49] != 49;
}

int reduces_over_tasks(void) {
  int out[64], sum = 0, count = 0;
#pragma omp target parallel num_threads(4) map(from : out) map(sum, count)
#pragma omp single
  {
#pragma omp taskloop grainsize(5)
    for (int i = 0; i < 64; i++)
      out[i] = i;
#pragma omp taskloop reduction(+ : sum)
    for (int i = 0; i < 64; i++)
      sum += out[63 - i];
#pragma omp taskgroup task_reduction(+ : count)
    for (int i = 0; i < 10; i++) {
#pragma omp task in_reduction(+ : count)
      count++;
    }
  }
  return sum != 2016 || count != 10;
}
