#include <offload.h>

#include "maths.rs.h"

extern "C" OFFLOAD_SAFE uint32_t risky(uint32_t value) {
  uint32_t result = 0;
#pragma omp target map(from : result)
  {
    const uint8_t bytes[8] = {1, 2, 3, 4, 1, 2, 0, 0};
    result = library_calls(bytes, checked(value));
  }
  return result;
}
