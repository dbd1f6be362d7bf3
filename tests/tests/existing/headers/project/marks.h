#include "grid.h"
#include <offload.h>

// The definition has other names for these, and its `n` is not the factor.
OFFLOAD_SAFE OFFLOAD_REQUIRES(count <= CELLS)
void scale(OFFLOAD_INFER size_t count, real n, real *values OFFLOAD_LEN(count));

OFFLOAD_SAFE void imported_add(OFFLOAD_INFER int count, const real *from OFFLOAD_LEN(count), real *to OFFLOAD_LEN(count));
