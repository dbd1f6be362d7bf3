// The types that other crates have too. `number` adds each element's position, so an order shows.
#include <offload.h>
#include <stddef.h>
#include <stdint.h>

OFFLOAD_SAFE void number(OFFLOAD_INFER size_t n, const int *from, int *to) {
#pragma omp target map(to : from[0 : n]) map(to[0 : n])
  for (size_t i = 0; i < n; i++)
    to[i] += from[i] + 100 * i;
}

OFFLOAD_SAFE float _Complex turn(OFFLOAD_INFER size_t n, float _Complex by, const float _Complex *from, float _Complex *to) {
#pragma omp target map(to : from[0 : n]) map(from : to[0 : n])
  for (size_t i = 0; i < n; i++)
    to[i] = from[i] * by;
  return -by;
}

OFFLOAD_SAFE void scale(OFFLOAD_INFER size_t n, const _Float16 *by, const _Float16 *from, _Float16 *to) {
#pragma omp target map(to : by[0], from[0 : n]) map(from : to[0 : n])
  for (size_t i = 0; i < n; i++)
    to[i] = *by * from[i];
}

OFFLOAD_SAFE void widen(OFFLOAD_INFER size_t n, const uint16_t *from, float *to) {
#pragma omp target map(to : from[0 : n]) map(from : to[0 : n])
  for (size_t i = 0; i < n; i++)
    to[i] = __builtin_bit_cast(float, uint32_t{from[i]} << 16);
}

OFFLOAD_SAFE void twice(double _Complex *z) {
#pragma omp target map(z[0])
  *z += *z;
}

template <class T> OFFLOAD_SAFE OFFLOAD_FOR(float, double) void stretch(OFFLOAD_INFER size_t n, T by, T *values) {
#pragma omp target map(values[0 : n])
  for (size_t i = 0; i < n; i++)
    values[i] *= by;
}
