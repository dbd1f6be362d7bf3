#include <offload.h>
#include <stddef.h>

OFFLOAD_SAFE void small(OFFLOAD_INFER size_t n, const float *a, const float *b, float *c) {
#pragma omp target teams distribute parallel for map(to : a[0 : n], b[0 : n]) map(from : c[0 : n])
  for (size_t i = 0; i < n; i++)
    c[i] = a[i] + 3 * b[i];
}
