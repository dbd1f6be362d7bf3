// Kernels that are wrong. A comment with the function's name marks the line that must be blamed.
#include "named.h"
#include <assert.h>
#include <omp.h>

NAMED(host_pointer) {
  int value = 1;
  struct { int *pointer; } holder = {&value};
#pragma omp target map(holder)
  *holder.pointer = 2; // host_pointer
  return 0;
}

NAMED(overrun) {
  int cells[1000];
#pragma omp target teams distribute parallel for map(from : cells) thread_limit(100) num_teams(11)
  for (int i = 0; i <= 1000; i++)
    cells[i] = i; // overrun
  return 0;
}

NAMED(use_after_free) {
  int device = omp_get_default_device(), *cells = omp_target_alloc(64, device);
  omp_target_free(cells, device);
#pragma omp target is_device_ptr(cells)
  cells[0] = 1; // use_after_free
  return 0;
}

NAMED(other_gpu) {
  int *cells = omp_target_alloc(64, 1);
#pragma omp target is_device_ptr(cells) device(0)
  cells[0] = 1; // other_gpu
  return 0;
}

NAMED(misaligned) {
  char bytes[16];
  int offset = 2;
#pragma omp target map(bytes)
  *(int *)(bytes + offset) = 1; // misaligned
  return 0;
}

NAMED(missing_barrier) {
  int reversed[64];
#pragma omp target teams num_teams(1) thread_limit(64) map(from : reversed)
  {
    int tile[64];
#pragma omp parallel
    {
#pragma omp for nowait
      for (int i = 0; i < 64; i++)
        tile[i] = i; // missing_barrier
#pragma omp for
      for (int i = 0; i < 64; i++)
        reversed[i] = tile[63 - i];
    }
  }
  for (int i = 0; i < 64; i++)
    if (reversed[i] != 63 - i)
      return 1;
  return 0;
}

NAMED(split_barrier) {
#pragma omp target parallel num_threads(64)
  {
#ifdef __NVPTX__
    if (omp_get_thread_num() < 32)
      __nvvm_barrier_sync(1); // split_barrier
    else
      __nvvm_barrier_sync_cnt(2, 64);
#endif
  }
  return 0;
}

NAMED(endless_spin) {
  int flag = 0;
#pragma omp target parallel num_threads(64) map(flag)
  while (!*(volatile int *)&flag) {} // endless_spin
  return 0;
}

NAMED(trap) {
#pragma omp target
  __builtin_trap(); // trap
  return 0;
}

NAMED(assertion) {
  int two = 2;
#pragma omp target
  assert(two == 3); // assertion
  return 0;
}

NAMED(unknown_instruction) {
#pragma omp target
  {
#ifdef __NVPTX__
    __asm__ volatile("pmevent 1;"); // unknown_instruction
#endif
  }
  return 0;
}
