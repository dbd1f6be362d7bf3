#include <math.h>
#include <offload.h>
#include <stddef.h>

// `sin` takes doubles, so its vectors are wider than those of the loop's own floats.
OFFLOAD_SAFE void waves(OFFLOAD_INFER size_t n, const float *x, float *y, float *z) {
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(from : y[0 : n], z[0 : n])
  for (size_t i = 0; i < n; i++) {
    y[i] = expf(x[i]);
    z[i] = sin(x[i]);
  }
}

#ifdef PINNED
#pragma omp begin declare target
__attribute__((target("arch=nehalem"))) float pinned(float x) { return sinf(x); }
#pragma omp end declare target
#endif

#ifdef CALLS
#pragma omp begin declare target
float far_steps(float x), far_series(float x);
#pragma omp end declare target

void calls(size_t n, float *x) {
#pragma omp target teams distribute parallel for map(x[0 : n])
  for (size_t i = 0; i < n; i++)
    x[i] = far_steps(x[i]) + far_series(x[i]);
}
#endif
