// One small kernel behind each kind of interface.
#include <offload.h>
#include <stddef.h>
#include <stdlib.h>

#define TRIAD(n, scale, a, b, c)                                                                   \
  _Pragma("omp target teams distribute parallel for") for (size_t i = 0; i < n; i++) c[i] = a[i] + scale * b[i];

OFFLOAD_SAFE void flat(OFFLOAD_INFER size_t n, float scale, const float *a OFFLOAD_LEN(n),
                       const float *b OFFLOAD_LEN(n), float *c OFFLOAD_LEN(n)) {
  TRIAD(n, scale, a, b, c)
}

struct arrays {
  size_t n;
  const float *a OFFLOAD_LEN(n), *b OFFLOAD_LEN(n);
  float *c OFFLOAD_LEN(n);
};

OFFLOAD_SAFE void by_pointer(float scale, const struct arrays *all) { TRIAD(all->n, scale, all->a, all->b, all->c) }

OFFLOAD_SAFE void by_value(float scale, struct arrays all) { TRIAD(all.n, scale, all.a, all.b, all.c) }

struct scaler { float scale; };

OFFLOAD_SAFE OFFLOAD_NEW(free) struct scaler *scaler_new(float scale) {
  struct scaler *scaler = malloc(sizeof *scaler);
  if (scaler) scaler->scale = scale;
  return scaler;
}

OFFLOAD_SAFE void scaler_apply(const struct scaler *scaler, OFFLOAD_INFER size_t n, const float *a OFFLOAD_LEN(n),
                               const float *b OFFLOAD_LEN(n), float *c OFFLOAD_LEN(n)) {
  float scale = scaler->scale;
  TRIAD(n, scale, a, b, c)
}
