#include <math.h>
#include <offload.h>
#include <stddef.h>

/// Takes one time step. `now` has a halo row before and after the `n` cells that `next` gets.
/// A cell's weight is a quarter, or 0 to hold it at zero.
OFFLOAD_SAFE OFFLOAD_REQUIRES(width > 0)
void heat_step(OFFLOAD_INFER size_t n, size_t width, const float *weights, const double *now,
               double *next) {
  // One flat loop with no branch suits every device: a GPU's reads coalesce, and a CPU vectorises it.
#pragma omp target teams distribute parallel for \
    map(to : weights[0 : n], now[0 : n + 2 * width]) map(from : next[0 : n])
  for (size_t i = 0; i < n; i++) {
    size_t here = i + width;
    next[i] = weights[i] * ((now[here - 1] + now[here + 1]) + (now[here - width] + now[here + width]));
  }
}

/// The most that any cell differs between two grids.
OFFLOAD_SAFE double heat_change(OFFLOAD_INFER size_t n, const double *before, const double *after) {
  double most = 0;
#pragma omp target teams distribute parallel for map(to : before[0 : n], after[0 : n]) reduction(max : most)
  for (size_t i = 0; i < n; i++) {
    double change = fabs(after[i] - before[i]);
    most = change > most ? change : most;
  }
  return most;
}
