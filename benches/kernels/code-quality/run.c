// Runs each kernel once on a square grid. Every sum is exact, so its order does not matter.
#include <stdio.h>
#include <stdlib.h>

void copy(size_t n, const double *a, double *c);
void mul(size_t n, double scalar, double *b, const double *c);
void add(size_t n, const double *a, const double *b, double *c);
void triad(size_t n, double scalar, double *a, const double *b, const double *c);
double dot(size_t n, const double *a, const double *b);
void stencil(int rows, int columns, const double *old, double *new);
void cross_file(int n, double *values);
void heat_step(size_t n, size_t width, const float *weights, const double *now, double *next);
double heat_change(size_t n, const double *before, const double *after);
void saxpy_twin(size_t n, float a, const float *x, float *y);
double dot_twin(size_t n, const double *x, const double *y);
void cells_twin(size_t n, const double *old, double *new);
void rows_twin(size_t n, const double *old, double *new);

static void print_hash(const void *data, size_t size) {
  unsigned long hash = 0;
  for (size_t i = 0; i < size; i++)
    hash = hash * 1000003 + ((const unsigned char *)data)[i];
  printf("%lx\n", hash);
}

void run_each_kernel(int side) {
  size_t n = (size_t)side * side;
  double *a = malloc(3 * n * sizeof *a), *b = a + n, *c = b + n;
  float *x = malloc(2 * n * sizeof *x), *y = x + n;
  for (size_t i = 0; i < n; i++)
    a[i] = b[i] = c[i] = x[i] = y[i] = i % 7;
  // Each result is hashed before a later kernel overwrites it.
#define THEN_HASH(call, array) \
  call; \
  _Pragma("omp target update from(a[0 : 3 * n], x[0 : 2 * n])") print_hash(array, n * sizeof *array)
#pragma omp target data map(to : a[0 : 3 * n], x[0 : 2 * n])
  {
    THEN_HASH(mul(n, 3, b, c), b);
    THEN_HASH(add(n, a, b, c), c);
    THEN_HASH(triad(n, 3, a, b, c), a);
    THEN_HASH(copy(n, a, c), c);
    THEN_HASH(stencil(side, side, a, b), b);
    printf("%a\n", dot(n, a, b));
    printf("%a\n", dot_twin(n, b, c));
    printf("%a\n", heat_change(n, a, b));
    THEN_HASH(cross_file(n, c), c);
    THEN_HASH(heat_step(n - 2 * side, side, x, a, b), b);
    THEN_HASH(saxpy_twin(n, 2, x, y), y);
    THEN_HASH(cells_twin(side, b, c), c);
    THEN_HASH(rows_twin(side, c, a), a);
  }
  free(a);
  free(x);
}
