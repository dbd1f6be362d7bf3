// Every pointer here is a device address, so a launch maps and copies nothing.
#pragma once
#include <offload.h>
#include <stddef.h>

#define KERNEL template <class T> OFFLOAD_SAFE OFFLOAD_FOR(float, double)
#define ARRAY OFFLOAD_LEN(n)

namespace stream {

/// `c = a`
KERNEL void copy(OFFLOAD_INFER size_t n, const T *a ARRAY, T *c ARRAY);

/// `b = scalar * c`
KERNEL void scale(OFFLOAD_INFER size_t n, T scalar, const T *c ARRAY, T *b ARRAY);

/// `c = a + b`
KERNEL void add(OFFLOAD_INFER size_t n, const T *a ARRAY, const T *b ARRAY, T *c ARRAY);

/// `a = b + scalar * c`
KERNEL void triad(OFFLOAD_INFER size_t n, T scalar, const T *b ARRAY, const T *c ARRAY, T *a ARRAY);

/// The sum of `a * b`.
KERNEL T dot(OFFLOAD_INFER size_t n, const T *a ARRAY, const T *b ARRAY);

} // namespace stream
