#include <math.h>
#include <offload.h>
#include <stddef.h>

OFFLOAD_SAFE void wave(OFFLOAD_INFER size_t n, const float *x, float *y) {
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(from : y[0 : n])
  for (size_t i = 0; i < n; i++)
    y[i] = expf(-x[i]) * sinf(6 * x[i]);
}
