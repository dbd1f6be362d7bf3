#include <offload.h>
#include <stddef.h>

OFFLOAD_SAFE void saxpy_twin(OFFLOAD_INFER size_t n, float a, const float *x, float *y) {
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(tofrom : y[0 : n])
  for (size_t i = 0; i < n; i++)
    y[i] += a * x[i];
}

OFFLOAD_SAFE double dot_twin(OFFLOAD_INFER size_t n, const double *x, const double *y) {
  double sum = 0;
#pragma omp target teams distribute parallel for map(to : x[0 : n], y[0 : n]) reduction(+ : sum)
  for (size_t i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

#define CELL(i) new[i] = 0.25 * (old[i - n] + old[i + n] + old[i - 1] + old[i + 1])

OFFLOAD_SAFE void cells_twin(size_t n, const double *old, double *new) {
#pragma omp target teams distribute parallel for collapse(2) map(to : old[0 : n * n]) map(tofrom : new[0 : n * n])
  for (size_t row = 1; row < n - 1; row++)
    for (size_t column = 1; column < n - 1; column++)
      CELL(row * n + column);
}

OFFLOAD_SAFE void rows_twin(size_t n, const double *old, double *new) {
#pragma omp target teams distribute parallel for map(to : old[0 : n * n]) map(tofrom : new[0 : n * n])
  for (size_t row = 1; row < n - 1; row++)
    for (size_t column = 1; column < n - 1; column++)
      CELL(row * n + column);
}
