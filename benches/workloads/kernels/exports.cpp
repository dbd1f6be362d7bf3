// The driver has no OFFLOAD_FOR, so both builds call the templates through these.
#include "stream.hpp"
#include <offload.h>

#define RESIDENT OFFLOAD_DEVICE_LEN(n)

extern "C" {

/// `c = a`
OFFLOAD_SAFE void copy(OFFLOAD_INFER size_t n, const double *a RESIDENT, double *c RESIDENT) {
  stream::copy(n, a, c);
}

/// `b = scalar * c`
OFFLOAD_SAFE void scale(OFFLOAD_INFER size_t n, double scalar, const double *c RESIDENT,
                        double *b RESIDENT) {
  stream::scale(n, scalar, c, b);
}

/// `c = a + b`
OFFLOAD_SAFE void add(OFFLOAD_INFER size_t n, const double *a RESIDENT, const double *b RESIDENT,
                      double *c RESIDENT) {
  stream::add(n, a, b, c);
}

/// `a = b + scalar * c`
OFFLOAD_SAFE void triad(OFFLOAD_INFER size_t n, double scalar, const double *b RESIDENT,
                        const double *c RESIDENT, double *a RESIDENT) {
  stream::triad(n, scalar, b, c, a);
}

/// The sum of `a * b`.
OFFLOAD_SAFE double dot(OFFLOAD_INFER size_t n, const double *a RESIDENT, const double *b RESIDENT) {
  return stream::dot(n, a, b);
}
}
