// What Rust may call safely. The project knows nothing of this file.
#include <offload.h>

OFFLOAD_SAFE double poisson_solve(int side, int sweeps, const double *source, double *solution);
