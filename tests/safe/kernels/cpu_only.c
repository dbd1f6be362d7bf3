// Clang cannot compile these for a GPU.
#include <offload.h>
#include <stddef.h>

OFFLOAD_SAFE void histogram(OFFLOAD_INFER size_t n, OFFLOAD_INFER size_t bins, const unsigned *x, int *h) {
#pragma omp target teams distribute parallel for map(to : x[0 : n]) reduction(+ : h[0 : bins])
  for (size_t i = 0; i < n; i++)
    if (x[i] < bins)
      h[x[i]]++;
}
