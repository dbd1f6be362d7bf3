#include <offload.h>
#include <omp.h>

#include "bits.rs.h"
#include "maths.rs.h"

/* Returns whether it ran on a device. */
OFFLOAD_SAFE int compute(OFFLOAD_INFER size_t n, uint32_t *out) {
  int is_on_device = 0;
#pragma omp target teams distribute parallel for map(from : out[0 : n]) map(is_on_device)
  for (size_t i = 0; i < n; i++) {
    Particle particle = {.place = {1.5f, i}, .history = {{0, 0.25}}};
    float speed = i;
    int16_t offset = 300;
    swap(&particle.place);
    uint32_t bits = advance(&particle, i % 2 ? Direction_Back : Direction_Forward, &speed);
    out[i] = mix(i) + bits + particle.steps + widen(i, i % 3 == 0, i % 5 ? &offset : NULL);
    if (i == 0)
      is_on_device = !omp_is_initial_device();
  }
  return is_on_device;
}

uint32_t mix_on_host(uint32_t value) { return mix(value); }
