#define _GNU_SOURCE
#include <offload.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Each of these adds 1 to every element.

OFFLOAD_SAFE void in_teams(OFFLOAD_INFER size_t n, int *a) {
#pragma omp target teams distribute parallel for map(a[0 : n])
  for (size_t i = 0; i < n; i++) a[i] += 1;
}

OFFLOAD_SAFE void in_tasks(OFFLOAD_INFER size_t n, int *a) {
#pragma omp target parallel map(a[0 : n])
#pragma omp single
#pragma omp taskloop
  for (size_t i = 0; i < n; i++) a[i] += 1;
}

OFFLOAD_SAFE void without_waiting(OFFLOAD_INFER size_t n, int *a OFFLOAD_LEN(n)) {
#pragma omp parallel num_threads(3)
#pragma omp master
  for (size_t start = 0; start < n; start += 8) {
    size_t length = n - start < 8 ? n - start : 8;
#pragma omp target map(a[start : length]) nowait
    for (size_t i = start; i < start + length; i++) a[i] += 1;
  }
}

void in_host_tasks(size_t n, int *a) {
#pragma omp parallel num_threads(3)
#pragma omp master
  for (size_t i = 0; i < n; i++) {
#pragma omp task depend(inout : a[i % 4])
    a[i] += 1;
  }
}

// It uses much of the host's runtime, whose settings matter only once they are used.
OFFLOAD_SAFE long total(long n) {
  long sum = 0;
#pragma omp target parallel for schedule(runtime) reduction(+ : sum)
  for (long i = 0; i < n; i++) sum += i;
#pragma omp parallel for schedule(runtime)
  for (long i = 0; i < n; i++) {
#pragma omp critical
    sum += i;
  }
  return sum;
}

OFFLOAD_SAFE void count_to(long n) {
#pragma omp target parallel
  for (volatile long i = 0; i < n; i++) {
#pragma omp barrier
  }
}

static ssize_t slowly(void *cookie, const char *text, size_t size) {
  usleep(30000);
  return write(1, text, size);
}

static void last_handler(void) {
  // From here on, the emulator answers as a driver does once its own exit handler has run.
  setenv("FAKE_CUDA_FAIL", "cuCtxSetCurrent=4,cuStreamSynchronize=4", 1);
  usleep(10000);
  puts("handler ran");
}

// C's streams are flushed after every destructor, so a slow one gives other threads time to crash.
void prepare_slow_exit(void) {
  setenv("FAKE_CUDA_FAIL", "", 1);
  fputs("stream flushed\n", fopencookie(NULL, "w", (cookie_io_functions_t){.write = slowly}));
  atexit(last_handler);
}
