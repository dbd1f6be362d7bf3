#include <offload.h>

#include "shade.rs.h"

OFFLOAD_SAFE void render(double left, double top, double pixel_size, size_t width, size_t height,
                         uint32_t *pixels) {
  const View view = {left, top, pixel_size};
#pragma omp target teams distribute parallel for collapse(2) schedule(static, 1) \
    map(to : view) map(from : pixels[0 : width * height])
  for (size_t row = 0; row < height; row++)
    for (size_t column = 0; column < width; column++)
      pixels[row * width + column] = shade_pixel(&view, column, row);
}
