#include "stream.hpp"

namespace stream {

template <class T> T dot(size_t n, const T *a, const T *b) {
  T sum = 0;
#pragma omp target teams distribute parallel for is_device_ptr(a, b) reduction(+ : sum)
  for (size_t i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}

} // namespace stream
