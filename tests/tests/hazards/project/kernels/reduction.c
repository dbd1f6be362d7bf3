// For a GPU, clang takes only a constant length.
#include <offload.h>
#include <stddef.h>

OFFLOAD_SAFE void count(OFFLOAD_INFER size_t n, float *a) {
#pragma omp target teams distribute parallel for reduction(+ : a[0 : n])
  for (size_t i = 0; i < n; i++)
    a[i] += 1;
}

OFFLOAD_SAFE void count_in_callee(OFFLOAD_INFER size_t n, float *a OFFLOAD_LEN(n)) { count(n, a); }
