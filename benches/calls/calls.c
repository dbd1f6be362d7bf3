#include <offload.h>
#include <stddef.h>

__attribute__((noinline)) OFFLOAD_SAFE void triad(OFFLOAD_INFER size_t n, float scale, const float *a,
                                                  const float *b, float *c) {
#pragma omp target teams distribute parallel for map(to : a[0 : n], b[0 : n]) map(from : c[0 : n])
  for (size_t i = 0; i < n; i++)
    c[i] = a[i] + scale * b[i];
}

void triad_on_host(size_t n, float scale, const float *a, const float *b, float *c) {
#pragma omp parallel for
  for (size_t i = 0; i < n; i++)
    c[i] = a[i] + scale * b[i];
}

void triads_from_c(unsigned calls, size_t n, float scale, const float *a, const float *b, float *c) {
  for (unsigned call = 0; call < calls; call++)
    triad(n, scale, a, b, c);
}
