// For a GPU, clang takes only a constant length.
#include <offload.h>
#include <stddef.h>
#include <stdlib.h>

OFFLOAD_SAFE void count(OFFLOAD_INFER size_t n, float *a) {
#pragma omp target teams distribute parallel for reduction(+ : a[0 : n])
  for (size_t i = 0; i < n; i++)
    a[i] += 1;
}

OFFLOAD_SAFE void count_in_callee(OFFLOAD_INFER size_t n, float *a OFFLOAD_LEN(n)) { count(n, a); }

// The copies of each of these are larger than a stack.
enum { BINS = 3000000 };

OFFLOAD_SAFE int count_in_own_block(int bins) {
  unsigned char *block = calloc(bins, 1);
#pragma omp target teams distribute parallel for reduction(+ : block[0 : bins])
  for (int i = 0; i < 7; i++)
    block[bins - 1]++;
  int last = block[bins - 1];
  free(block);
  return last;
}

typedef struct { int bins[BINS]; } Table;

OFFLOAD_SAFE int count_in_constant_sizes(void) {
  static int bins[BINS];
  static Table table;
  int sum = 0;
#pragma omp target parallel for reduction(+ : bins, sum) private(table)
  for (int i = 0; i < 7; i++) {
    table.bins[i] = 2;
    bins[BINS - 1]++;
    sum += table.bins[i];
  }
  return sum + bins[BINS - 1];
}

OFFLOAD_SAFE int sum_in_variable_arrays(int n) {
  int sum = 0;
#pragma omp target map(sum)
  for (int length = 1; length <= n; length *= 4) {
    volatile int scratch[length];
    scratch[0] = scratch[length - 1] = 1;
    sum += scratch[0];
  }
  return sum;
}
