// Every way to give a pointer its extent.
#include <complex.h>
#include <offload.h>
#include <omp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// Sets c[i] to a[i] + b[i]. This is no doctest:
/// ```
/// panic!();
/// ```
OFFLOAD_SAFE void add(OFFLOAD_INFER size_t n, const int *a, const int *b, int *c) {
#pragma omp target map(to : a[0 : n], b[ : n]) map(from : c[0 : n])
  for (size_t i = 0; i < n; i++)
    c[i] = omp_is_initial_device() ? -1 : a[i] + b[i];
}

#define PRAGMA(text) _Pragma(#text)
#define EACH(pointer, count) PRAGMA(omp target teams distribute parallel for map(pointer[0 : count]))

OFFLOAD_SAFE void number(int rows, int cols, int *grid) {
  EACH(grid, rows * cols)
  for (int i = 0; i < rows * cols; i++)
    grid[i] += i;
}

OFFLOAD_SAFE void narrow(OFFLOAD_INFER uint8_t n, int *a) {
  EACH(a, n)
  for (int i = 0; i < n; i++)
    a[i] = n;
}

// The marks are on a prototype whose parameters have other names.
OFFLOAD_SAFE OFFLOAD_REQUIRES(count % 4 == 0 && count / step > 0) void quads(size_t count, size_t step, int *data OFFLOAD_LEN(count));
void quads(size_t step, size_t count, int *a) {
#pragma omp target
  for (size_t i = 0; i < step; i += count)
    a[i] += 1;
}

OFFLOAD_SAFE void interior(int n, int *a) {
#pragma omp target data map(from : a[1 : n - 2])
#pragma omp target
  for (int i = 1; i < n - 1; i++)
    a[i] = i;
}

enum { LANES = 3 };
static const int HALO = 1;
typedef struct { int32_t nx, ny; } shape;

OFFLOAD_SAFE void computed(shape s, uint8_t *bytes) {
  const size_t cells = (size_t)(s.nx + 2 * HALO) * s.ny, total = cells * LANES * sizeof(float);
#pragma omp target map(from : bytes[0 : total])
  for (size_t i = 0; i < total; i++)
    bytes[i] = 7;
}

OFFLOAD_SAFE void transform(const float matrix[2][2], float point[2]) {
#pragma omp target
  {
    float x = point[0], y = point[1];
    point[0] = matrix[0][0] * x + matrix[0][1] * y;
    point[1] = matrix[1][0] * x + matrix[1][1] * y;
  }
}

OFFLOAD_SAFE double trace(int n, const double m[n][n]) {
  double sum = 0;
  const double *flat = (const double *)m;
#pragma omp target map(to : flat[0 : n * n]) map(sum)
  for (int i = 0; i < n; i++)
    sum += flat[i * n + i];
  return sum;
}

typedef struct { float x, y; } __attribute__((aligned(8))) point;
typedef struct { _Alignas(256) uint64_t words[32]; } block;

OFFLOAD_SAFE bool summarise(OFFLOAD_INFER int n, const point *type, const point *scale, point *self, int *device) {
  bool on_device = false;
#pragma omp target map(to : type[0 : n], *scale) map(from : self[0 : 1], device[0], on_device)
  {
    *self = (point){0, 0};
    for (int i = 0; i < n; i++)
      *self = (point){self->x + type[i].x * scale->x, self->y + type[i].y * scale->y};
    *device = n;
    on_device = !omp_is_initial_device();
  }
  return on_device;
}

OFFLOAD_SAFE uintptr_t address_of(OFFLOAD_INFER size_t n, const block *blocks) {
  uintptr_t address = 0;
#pragma omp target map(to : blocks[0 : n]) map(from : address)
  address = (uintptr_t)blocks;
  return address;
}

OFFLOAD_SAFE double complex shift(OFFLOAD_INFER size_t n, double complex by, double complex *z) {
#pragma omp target map(z[0 : n])
  for (size_t i = 0; i < n; i++)
    z[i] += by;
  return by + by;
}

OFFLOAD_SAFE void histogram(OFFLOAD_INFER size_t n, const uint8_t *values, int *bins) {
#pragma omp target parallel for map(to : values[0 : n]) reduction(+ : bins[0 : 4])
  for (size_t i = 0; i < n; i++)
    bins[values[i] % 4]++;
}
