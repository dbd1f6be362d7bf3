#include <offload.h>
#include <stddef.h>

/// The series of `exp`, to its sixteenth term. It waits for arithmetic, and not for memory.
OFFLOAD_SAFE void polynomial(OFFLOAD_INFER size_t n, const float *x, float *y) {
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(from : y[0 : n])
  for (size_t i = 0; i < n; i++) {
    float sum = 1;
    for (int term = 16; term > 0; term--)
      sum = sum * (x[i] * (1.0f / term)) + 1;
    y[i] = sum;
  }
}
