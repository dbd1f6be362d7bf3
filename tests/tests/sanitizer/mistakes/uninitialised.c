// Each function reads device memory that nothing has written, on the marked line.
#include <omp.h>

int accumulates_into_from(void) {
  double totals[12] = {0};
#pragma omp target teams distribute parallel for map(from : totals)
  for (int i = 0; i < 12; i++)
    totals[i] = totals[i] * 2 + i; // uninitialised
  return 0;
}

int enters_with_alloc_and_never_updates(void) {
  int in[20] = {1}, sum = 0;
#pragma omp target enter data map(alloc : in)
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 20; i++)
    sum += in[i]; // uninitialised
#pragma omp target exit data map(delete : in)
  return 0;
}

int updates_half_of_an_allocation(void) {
  int in[20] = {1}, sum = 0;
#pragma omp target data map(alloc : in)
  {
#pragma omp target update to(in[0 : 10])
#pragma omp target map(sum)
    for (int i = 0; i < 20; i++)
      sum += in[i]; // uninitialised
  }
  return 0;
}

int expects_target_alloc_to_give_zeros(void) {
  int device = omp_get_default_device(), set = 0;
  char *flags = omp_target_alloc(10, device);
#pragma omp target is_device_ptr(flags) map(set)
  for (int i = 0; i < 10; i++)
    set += flags[i] != 0; // uninitialised
  omp_target_free(flags, device);
  return 0;
}

// The array is already present, so the inner map copies nothing.
int expects_an_inner_map_to_copy(void) {
  float in[4] = {1, 2, 3, 4}, got = 0;
#pragma omp target data map(alloc : in)
#pragma omp target map(to : in) map(from : got)
  got = in[1] * 2; // uninitialised
  return 0;
}

int skips_the_edge_of_a_scratch_array(void) {
  int scratch[16], sum = 0;
#pragma omp target data map(alloc : scratch)
  {
#pragma omp target teams distribute parallel for
    for (int i = 1; i < 16; i++)
      scratch[i] = i;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 16; i++)
      sum += scratch[i]; // uninitialised
  }
  return 0;
}

int counts_atomically_from_nothing(void) {
  int count = 0;
#pragma omp target parallel for map(from : count)
  for (int i = 0; i < 64; i++) {
#pragma omp atomic
    count++; // uninitialised
  }
  return 0;
}
