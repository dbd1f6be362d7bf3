#include <offload.h>

struct Grid {
  float *cells OFFLOAD_LEN(width * height);
};

template <class T> OFFLOAD_SAFE OFFLOAD_FOR(int, double) void shift(OFFLOAD_INFER int n, T by, T *values);

// The source gives it C linkage.
OFFLOAD_SAFE float brighten(Grid *grid);
