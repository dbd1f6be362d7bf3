#include <cstddef>
#include <offload.h>

namespace grid {
constexpr int width = 2;
struct Gain {
  float factor = 1;
  float apply(float x) const { return factor * x; }
};
} // namespace grid

extern "C" OFFLOAD_SAFE void amplify(int rows, const grid::Gain &gain, float *a, float &last) {
  const auto count = static_cast<std::size_t>(rows) * grid::width;
#pragma omp target map(to : gain) map(a[0 : count], last)
  for (std::size_t i = 0; i < count; i++)
    last = a[i] = gain.apply(a[i]);
}
