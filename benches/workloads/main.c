// The workloads for clang's driver to build: `main WORKLOAD SIZE REPEATS`. It prints the seconds
// that each part took, then a checksum. src/main.rs does the same through offload.
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void copy(size_t n, const double *a, double *c);
void scale(size_t n, double scalar, const double *c, double *b);
void add(size_t n, const double *a, const double *b, double *c);
void triad(size_t n, double scalar, const double *b, const double *c, double *a);
double dot(size_t n, const double *a, const double *b);
void apply(size_t n, const float *x, float *y);
void polynomial(size_t n, const float *x, float *y);
void wave(size_t n, const float *x, float *y);
void small(size_t n, const float *a, const float *b, float *c);
void heat_step(size_t n, size_t width, const float *weights, const double *now, double *next);
double heat_change(size_t n, const double *before, const double *after);

static double best[5] = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};

#define TIME(part, work)                                                                           \
  do {                                                                                             \
    double start = omp_get_wtime();                                                                \
    work;                                                                                          \
    best[part] = fmin(best[part], omp_get_wtime() - start);                                        \
  } while (0)

static double stream(size_t n, int repeats) {
  double *ones = malloc(n * sizeof *ones), *arrays[3], sum = 0;
  for (size_t i = 0; i < n; i++)
    ones[i] = 1;
  for (int i = 0; i < 3; i++) {
    arrays[i] = omp_target_alloc(n * sizeof *ones, 0);
    omp_target_memcpy(arrays[i], ones, n * sizeof *ones, 0, 0, 0, omp_get_initial_device());
  }
  double *a = arrays[0], *b = arrays[1], *c = arrays[2];
  while (repeats--) {
    TIME(0, copy(n, a, c));
    TIME(1, scale(n, 0.4, c, b));
    TIME(2, add(n, a, b, c));
    TIME(3, triad(n, 0.4, b, c, a));
    TIME(4, sum = dot(n, a, b));
  }
  return sum;
}

static float *ramp(size_t n) {
  float *x = malloc(n * sizeof *x);
  for (size_t i = 0; i < n; i++)
    x[i] = (float)i / n;
  return x;
}

static double elementwise(void kernel(size_t, const float *, float *), size_t n, int repeats) {
  float *x = ramp(n), *y = ramp(n);
#pragma omp target data map(to : x[0 : n]) map(from : y[0 : n])
  while (repeats--)
    TIME(0, kernel(n, x, y));
  return y[n / 3];
}

static double small_calls(size_t n, int repeats) {
  float *a = ramp(n), *b = ramp(n), *c = ramp(n);
  while (repeats--)
    TIME(0, for (int call = 0; call < 1000; call++) small(n, a, b, c));
  return c[n / 3];
}

static double heat(size_t width, int repeats) {
  size_t all = width * width, n = all - 2 * width;
  double *now = calloc(all, sizeof *now), *before = calloc(all, sizeof *before), change = 0;
  float *weights = malloc(n * sizeof *weights);
  for (size_t i = 0; i < all; i++)
    now[i] = before[i] = (i + 1) % width < 2 ? 0 : i % 7;
  for (size_t i = 0; i < n; i++)
    weights[i] = (i + 1) % width < 2 ? 0 : 0.25;
#pragma omp target enter data map(to : weights[0 : n], now[0 : all], before[0 : all])
  while (repeats--)
    TIME(0, {
      for (int step = 0; step < 100; step++) {
        double *next = before;
        before = now;
        now = next;
        heat_step(n, width, weights, before, now + width);
      }
      change = heat_change(n, before + width, now + width);
    });
  return change;
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  size_t size = atol(argv[2]);
  int repeats = atoi(argv[3]);
#define IS(name) !strcmp(argv[1], name)
  double checksum = IS("stream")       ? stream(size, repeats)
                    : IS("heat")       ? heat(size, repeats)
                    : IS("small")      ? small_calls(size, repeats)
                    : IS("polynomial") ? elementwise(polynomial, size, repeats)
                    : IS("wave")       ? elementwise(wave, size, repeats)
                                       : elementwise(apply, size, repeats);
  for (int part = 0; part < 5 && isfinite(best[part]); part++)
    printf("%.9f\n", best[part]);
  printf("%.17g\n", checksum);
}
