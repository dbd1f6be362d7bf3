#include <stdint.h>

#define MAX_KERNELS 8

/// What one kernel has done so far. The pass fills in the name, and adds the code that counts.
struct AccessCount {
  uint8_t name[32];
  uint64_t loads, stores;
};

#pragma omp begin declare target
struct AccessCount access_counts[MAX_KERNELS];
#pragma omp end declare target

/// Reads the device's table.
void read_counts(struct AccessCount counts[MAX_KERNELS]) {
#pragma omp target update from(access_counts)
  for (int i = 0; i < MAX_KERNELS; i++)
    counts[i] = access_counts[i];
}
