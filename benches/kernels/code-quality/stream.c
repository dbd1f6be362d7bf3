// The five STREAM kernels, on data that is on the device already.
#include <stddef.h>

void copy(size_t n, const double *a, double *c) {
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < n; i++)
    c[i] = a[i];
}

void mul(size_t n, double scalar, double *b, const double *c) {
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < n; i++)
    b[i] = scalar * c[i];
}

void add(size_t n, const double *a, const double *b, double *c) {
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < n; i++)
    c[i] = a[i] + b[i];
}

void triad(size_t n, double scalar, double *a, const double *b, const double *c) {
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < n; i++)
    a[i] = b[i] + scalar * c[i];
}

double dot(size_t n, const double *a, const double *b) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (size_t i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}
