// A mapper copies what a struct points to, and an unstructured mapping lasts between regions.
#include <omp.h>

typedef struct {
  int length;
  double *data;
} Vector;
#pragma omp declare mapper(Vector v) map(v, v.data[0 : v.length])

int run_case(void) {
  double data[32] = {0};
  Vector vector = {32, data};
#pragma omp target teams distribute parallel for map(tofrom : vector)
  for (int i = 0; i < 32; i++)
    vector.data[i] = i;

#pragma omp target enter data map(to : data)
  for (int round = 0; round < 2; round++) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 32; i++)
      data[i] *= 2;
  }
  int was_present = omp_target_is_present(data, omp_get_default_device());
  double before_exit = data[31];
#pragma omp target exit data map(from : data)
  return !was_present || before_exit != 31 || data[31] != 124 || vector.data != data ||
         omp_target_is_present(data, omp_get_default_device());
}
