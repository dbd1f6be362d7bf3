// Each result would differ between processors, if the compiler were left to itself.
#include <offload.h>
#include <stddef.h>

#pragma omp begin declare target
typedef float four __attribute__((vector_size(16)));
void take(double *sum, float x);

static float strictly(float x) {
#pragma STDC FENV_ACCESS ON
  return x * x - 1;
}
#pragma omp end declare target

OFFLOAD_SAFE void squares(OFFLOAD_INFER size_t n, const float *x, float *y) {
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(from : y[0 : n])
  for (size_t i = 0; i < n; i++)
    y[i] = x[i] * x[i] - 1;
}

OFFLOAD_SAFE void other_squares(OFFLOAD_INFER size_t n, const float *x, float *y) {
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(from : y[0 : n])
  for (size_t i = 0; i < n; i++) {
    four lanes = {0, x[i], 0, 0};
    y[i] = i % 2 ? strictly(x[i]) : (lanes * lanes - 1)[1];
  }
}

OFFLOAD_SAFE float sum(OFFLOAD_INFER size_t n, const float *x) {
  float sum = 0;
#pragma omp target simd map(to : x[0 : n]) reduction(+ : sum)
  for (size_t i = 0; i < n; i++)
    sum += x[i];
  return sum;
}

OFFLOAD_SAFE double sum_by_calls(OFFLOAD_INFER size_t n, const float *x) {
  double sum = 0;
#pragma omp target simd map(to : x[0 : n]) reduction(+ : sum)
  for (size_t i = 0; i < n; i++)
    take(&sum, x[i]);
  return sum;
}

/// An address in the image that is in use.
OFFLOAD_SAFE size_t address(void) {
  size_t address = 0;
#pragma omp target map(from : address)
  address = (size_t)take;
  return address;
}
