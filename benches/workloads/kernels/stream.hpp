// Every pointer here is a device address, so a launch maps and copies nothing.
#pragma once
#include <stddef.h>

namespace stream {

template <class T> void copy(size_t n, const T *a, T *c);
template <class T> void scale(size_t n, T scalar, const T *c, T *b);
template <class T> void add(size_t n, const T *a, const T *b, T *c);
template <class T> void triad(size_t n, T scalar, const T *b, const T *c, T *a);
template <class T> T dot(size_t n, const T *a, const T *b);

} // namespace stream
