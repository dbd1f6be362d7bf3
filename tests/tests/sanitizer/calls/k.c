// Mistakes that are reached through wrappers, through `sys` and through Rust.
#include "device.rs.h"
#include <offload.h>
#include <omp.h>
#include <stddef.h>

OFFLOAD_SAFE void smear(OFFLOAD_INFER size_t n, float *a) {
#pragma omp target teams distribute parallel for map(a[0 : n])
  for (size_t i = 0; i < n; i++)
    a[i + (i == n - 1)] = 7;
}

OFFLOAD_SAFE void head(OFFLOAD_INFER size_t n, int *a OFFLOAD_LEN(n)) {
#pragma omp target map(a[0 : 2])
  a[0] = a[n - 1];
}

OFFLOAD_SAFE void accumulate(OFFLOAD_INFER size_t n, double *y) {
#pragma omp target teams distribute parallel for map(from : y[0 : n])
  for (size_t i = 0; i < n; i++)
    y[i] += 1;
}

OFFLOAD_SAFE void half(OFFLOAD_INFER size_t n, int *a) {
#pragma omp target map(from : a[0 : n])
  for (size_t i = 0; i < n / 2; i++)
    a[i] = 1;
}

OFFLOAD_SAFE long on_a_worker(void) {
  long total = 0;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
#pragma omp target teams distribute parallel for map(total)
    for (int i = 0; i < 100; i++)
      total += i;
  }
  return total;
}

OFFLOAD_SAFE int intended(void) {
  int found = 0;
#pragma omp target teams distribute parallel for map(found)
  for (int i = 0; i < 100; i++)
    found = 1;
  return found;
}

int first(const int *a) {
  int value;
#pragma omp target map(to : a[0 : 1]) map(from : value)
  value = a[0];
  return value;
}

int fetches_too_early(void) {
  int device = omp_get_default_device(), host[4];
  int *there = omp_target_alloc(sizeof host, device);
  omp_target_memcpy(host, there, sizeof host, 0, 0, omp_get_initial_device(), device);
  omp_target_free(there, device);
  return 0;
}

// Its first thread waits for the last, with no atomic.
int spins(void) {
  volatile int flag = 0;
#pragma omp target parallel num_threads(4) map(flag)
  {
    if (omp_get_thread_num() == 3)
      flag = 1;
    while (!flag) {}
  }
  return flag;
}

OFFLOAD_SAFE unsigned sum_in_rust(OFFLOAD_INFER size_t n, const unsigned *a, size_t more) {
  unsigned sum = 0;
#pragma omp target map(to : a[0 : n]) map(from : sum)
  sum = total(a, n + more);
  return sum;
}

int records_in_rust(void) {
  Record records[8];
#pragma omp target teams distribute parallel for map(from : records)
  for (int i = 0; i < 8; i++)
    describe(&records[i], i);
  return records[7].tag;
}
