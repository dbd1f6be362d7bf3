// Times and checks any implementation of stream.h, so that all are measured alike.
#include "stream.h"
#include <stdio.h>
#include <time.h>

enum { KERNELS = 5, WARM_UPS = 2 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int stream_measure(size_t count, int repeats) {
  if (stream_begin(count) != 0) {
    fprintf(stderr, "the arrays are not on a device\n");
    return 1;
  }
  void (*const updates[])(void) = {stream_copy, stream_mul, stream_add, stream_triad};
  double a = START_A;
  for (int repeat = -WARM_UPS; repeat < repeats; repeat++) {
    double times[KERNELS + 1] = {now()};
    for (int kernel = 0; kernel < KERNELS - 1; kernel++) {
      updates[kernel]();
      times[kernel + 1] = now();
    }
    double sum = stream_dot();
    times[KERNELS] = now();

    // The sum depends on every element that every kernel wrote.
    double b = SCALAR * a;
    a = b + SCALAR * (a + b);
    double error = sum / (a * b * count) - 1;
    if (!(-1e-9 < error && error < 1e-9)) {
      fprintf(stderr, "the dot product is %.17g, not %.17g\n", sum, a * b * count);
      return 1;
    }
    for (int kernel = 0; repeat >= 0 && kernel < KERNELS; kernel++)
      printf("%.9f%c", times[kernel + 1] - times[kernel], kernel + 1 < KERNELS ? ' ' : '\n');
  }
  return fflush(stdout);
}
