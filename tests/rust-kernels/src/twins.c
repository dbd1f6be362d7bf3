#include <offload.h>
#include <omp.h>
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

// Only Rust calls it.
#pragma omp begin declare target
int plus_one_on_a_device(int value) { return value + !omp_is_initial_device(); }
#pragma omp end declare target
