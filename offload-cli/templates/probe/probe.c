#include <omp.h>

// 0 if a loop ran on a device and gave the right answers, 1 if it ran on the host, else 2.
int offload_probe(void) {
  enum { COUNT = 1000 };
  int values[COUNT], on_host = 0;
  for (int i = 0; i < COUNT; i++)
    values[i] = i;
#pragma omp target teams distribute parallel for map(tofrom : values, on_host)
  for (int i = 0; i < COUNT; i++) {
    values[i] = 2 * values[i] + 1;
    if (i == 0)
      on_host = omp_is_initial_device();
  }
  for (int i = 0; i < COUNT; i++)
    if (values[i] != 2 * i + 1)
      return 2;
  return on_host != 0;
}
