// Ordinary kernels. Nothing here knows that it is being counted.
#include <offload.h>
#include <stddef.h>

/// Sets each sample to its index.
OFFLOAD_SAFE void ramp(OFFLOAD_INFER size_t n, float *signal) {
#pragma omp target teams distribute parallel for map(from : signal[0 : n])
  for (size_t i = 0; i < n; i++)
    signal[i] = (float)i;
}

/// Averages each sample with its neighbours, and copies the two at the ends.
OFFLOAD_SAFE void smooth(OFFLOAD_INFER size_t n, const float *signal, float *smoothed) {
#pragma omp target teams distribute parallel for map(to : signal[0 : n]) map(from : smoothed[0 : n])
  for (size_t i = 0; i < n; i++)
    smoothed[i] = i == 0 || i == n - 1 ? signal[i] : (signal[i - 1] + signal[i] + signal[i + 1]) / 3;
}
