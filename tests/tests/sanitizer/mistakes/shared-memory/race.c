// Shared memory needs no maps, but its accesses still need an order.
#include <stdlib.h>
#pragma omp requires unified_shared_memory

int counts_in_host_memory_with_no_atomic(void) {
  int *counts = calloc(3, sizeof *counts);
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 600; i++)
    counts[i % 3] += 1; // race
  free(counts);
  return 0;
}
