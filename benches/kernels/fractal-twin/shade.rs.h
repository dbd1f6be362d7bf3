/* The fractal example's Rust crate, written again in C. It takes the place of the generated header. */
#include <float.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  double left, top, pixel_size;
} View;

typedef struct {
  float part[3];
} Light;

enum { SAMPLES = 3, MAX_ITERATIONS = 1500 };

#pragma omp begin declare target

static const float PALETTE[8][3] = {
    {0.004f, 0.008f, 0.050f}, {0.010f, 0.070f, 0.280f}, {0.040f, 0.400f, 0.650f},
    {0.850f, 0.950f, 0.900f}, {1.000f, 0.560f, 0.080f}, {0.750f, 0.110f, 0.020f},
    {0.200f, 0.010f, 0.060f}, {0.030f, 0.005f, 0.060f},
};

typedef union {
  float value;
  uint32_t bits;
} Float;

static float rough_log2(float value) {
  uint32_t bits = (Float){value}.bits;
  float rest = (Float){.bits = (bits & 0x007fffff) | 0x3f800000}.value - 1;
  return (float)(bits >> 23) - 127 + rest + rest * (1 - rest) * (0.4229f - 0.1592f * rest);
}

static float inverse_sqrt(float value) {
  float guess = (Float){.bits = 0x5f400000 - ((Float){value}.bits >> 1)}.value;
  for (int step = 0; step < 3; step++)
    guess *= 1.5f - 0.5f * value * guess * guess;
  return guess;
}

static float relief(double wide_x, double wide_y) {
  double scale = __builtin_fabs(wide_x) + __builtin_fabs(wide_y) + DBL_MIN;
  float x = wide_x / scale, y = wide_y / scale;
  return 0.68f + 0.3f * (y - x) * inverse_sqrt(x * x + y * y);
}

static Light colour(float position, float light) {
  int index = position;
  const float *from = PALETTE[index % 8], *to = PALETTE[(index + 1) % 8];
  Light result;
  for (int part = 0; part < 3; part++)
    result.part[part] = (from[part] + (to[part] - from[part]) * (position - index)) * light;
  return result;
}

static Light sample(double re, double im) {
  double x = 0, y = 0, dx = 0, dy = 0;
  for (int count = 0; count < MAX_ITERATIONS; count++) {
    double next_dx = 2 * (x * dx - y * dy) + 1, next_x = x * x - y * y + re;
    dy = 2 * (x * dy + y * dx), dx = next_dx;
    y = 2 * x * y + im, x = next_x;
    double radius_squared = x * x + y * y;
    if (radius_squared > 65536) {
      float smooth_count = count + 5.0f - rough_log2(rough_log2(radius_squared));
      return colour(rough_log2(smooth_count) * 3, relief(x * dx + y * dy, y * dx - x * dy));
    }
  }
  return (Light){0};
}

static uint32_t shade_pixel(const View *view, uint32_t column, uint32_t row) {
  Light sum = {0};
  for (int step = 0; step < SAMPLES * SAMPLES; step++) {
    double re = view->left + (column + (double)(step % SAMPLES) / SAMPLES) * view->pixel_size;
    double im = view->top - (row + (double)(step / SAMPLES) / SAMPLES) * view->pixel_size;
    Light light = sample(re, im);
    for (int part = 0; part < 3; part++)
      sum.part[part] += light.part[part] / (SAMPLES * SAMPLES);
  }
  uint32_t pixel = 0xff000000;
  for (int part = 0; part < 3; part++) {
    float level = sum.part[part] * inverse_sqrt(sum.part[part]) * 255;
    pixel |= (uint32_t)(level < 255 ? level : 255) << 8 * part;
  }
  return pixel;
}

#pragma omp end declare target
