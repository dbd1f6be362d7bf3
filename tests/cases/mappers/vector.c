// A mapper copies what a struct points to, and the data stays on the device between regions.
#include <omp.h>

typedef struct {
  int length;
  double *data;
} Vector;
#pragma omp declare mapper(Vector v) map(v, v.data[0 : v.length])

int run_case(void) {
  double data[32] = {0};
  Vector vector = {32, data};
#pragma omp target enter data map(to : vector)
  for (int round = 0; round < 2; round++) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 32; i++)
      vector.data[i] += i;
  }
  int was_present = omp_target_is_present(data, omp_get_default_device());
  double before_exit = data[31];
#pragma omp target exit data map(from : vector)
  return !was_present || before_exit != 0 || data[31] != 62 || vector.data != data ||
         omp_target_is_present(data, omp_get_default_device());
}
