#include "stream.hpp"

namespace stream {

template <class T> void copy(size_t n, const T *a, T *c) {
#pragma omp target teams distribute parallel for is_device_ptr(a, c)
  for (size_t i = 0; i < n; i++)
    c[i] = a[i];
}

template <class T> void scale(size_t n, T scalar, const T *c, T *b) {
#pragma omp target teams distribute parallel for is_device_ptr(b, c)
  for (size_t i = 0; i < n; i++)
    b[i] = scalar * c[i];
}

template <class T> void add(size_t n, const T *a, const T *b, T *c) {
#pragma omp target teams distribute parallel for is_device_ptr(a, b, c)
  for (size_t i = 0; i < n; i++)
    c[i] = a[i] + b[i];
}

template <class T> void triad(size_t n, T scalar, const T *b, const T *c, T *a) {
#pragma omp target teams distribute parallel for is_device_ptr(a, b, c)
  for (size_t i = 0; i < n; i++)
    a[i] = b[i] + scalar * c[i];
}

template void copy(size_t, const double *, double *);
template void scale(size_t, double, const double *, double *);
template void add(size_t, const double *, const double *, double *);
template void triad(size_t, double, const double *, const double *, double *);

} // namespace stream
