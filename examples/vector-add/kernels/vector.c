#include <offload.h>
#include <stddef.h>

/// Sets each `c[i]` to `a[i] + b[i]`.
OFFLOAD_SAFE void vector_add(OFFLOAD_INFER size_t n, const float *a, const float *b, float *c) {
#pragma omp target teams distribute parallel for map(to : a[0 : n], b[0 : n]) map(from : c[0 : n])
  for (size_t i = 0; i < n; i++)
    c[i] = a[i] + b[i];
}
