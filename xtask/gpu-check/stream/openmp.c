// Built both by offload and by clang's driver.
#include "stream.h"
#include <omp.h>
#include <stdlib.h>

static struct {
  double *a, *b, *c;
  size_t n;
} arrays;

// A region finds a pointer's device copy by its value, so each takes them as locals.
#define LOCALS                                                                                     \
  __attribute__((unused)) double *a = arrays.a, *b = arrays.b, *c = arrays.c;                      \
  size_t n = arrays.n

int stream_begin(size_t count) {
  // The host never touches these, so they take only addresses.
  arrays.a = malloc(count * sizeof(double));
  arrays.b = malloc(count * sizeof(double));
  arrays.c = malloc(count * sizeof(double));
  arrays.n = count;
  LOCALS;
  int on_host = 1;
  if (!a || !b || !c)
    return 1;
#pragma omp target enter data map(alloc : a[0 : n], b[0 : n], c[0 : n])
#pragma omp target teams distribute parallel for map(tofrom : on_host)
  for (size_t i = 0; i < n; i++) {
    a[i] = START_A;
    b[i] = START_B;
    c[i] = 0;
    if (i == 0)
      on_host = omp_is_initial_device();
  }
  return on_host;
}

void stream_copy(void) {
  LOCALS;
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < n; i++)
    c[i] = a[i];
}

void stream_mul(void) {
  LOCALS;
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < n; i++)
    b[i] = SCALAR * c[i];
}

void stream_add(void) {
  LOCALS;
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < n; i++)
    c[i] = a[i] + b[i];
}

void stream_triad(void) {
  LOCALS;
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < n; i++)
    a[i] = b[i] + SCALAR * c[i];
}

double stream_dot(void) {
  LOCALS;
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (size_t i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}
