// With shared memory, regions use host data and maps copy nothing. Each function returns 0 if right.
#include <stdlib.h>
#pragma omp requires unified_shared_memory

int follows_host_pointers(void) {
  struct {
    int n, *cells;
  } row = {50, malloc(50 * sizeof(int))};
#pragma omp target teams distribute parallel for
  for (int i = 0; i < row.n; i++)
    row.cells[i] = i;
  int wrong = row.cells[49] != 49;
  free(row.cells);
  return wrong;
}

int ignores_map_types_and_lengths(void) {
  int in[8] = {0}, out[8] = {0}, sums[8] = {[7] = 1}, *p = in;
#pragma omp target data map(to : p[0 : 4], out) map(from : sums)
  {
    in[7] = 5;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 8; i++)
      out[i] = sums[i] += p[i];
  }
  return out[7] != 6 || sums[7] != 6;
}

int counts_in_host_memory_atomically(void) {
  int counts[3] = {0}, *p = counts;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 600; i++) {
#pragma omp atomic
    p[i % 3]++;
  }
  return counts[2] != 200;
}
