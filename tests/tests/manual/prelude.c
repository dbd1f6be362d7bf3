// Functions that the manual calls and does not show.
#include <stddef.h>

void relax(size_t n, const float *weights, float *grid) {
#pragma omp target teams distribute parallel for map(to : weights[0 : n]) map(tofrom : grid[0 : n])
  for (size_t i = 0; i < n; i++)
    grid[i] *= weights[i];
}
