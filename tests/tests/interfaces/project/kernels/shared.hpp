// Two sources include it.
#include <offload.h>

template <class T> OFFLOAD_SAFE OFFLOAD_FOR(float, long) T twice(T value) {
#pragma omp target map(value)
  value *= 2;
  return value;
}

struct Pool;
