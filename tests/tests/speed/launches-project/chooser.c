#include <offload.h>
#include <omp.h>

/// Makes the host the default device until the call that it is in has ended.
OFFLOAD_SAFE int choose_the_host(void) {
  omp_set_default_device(omp_get_initial_device());
  int answer = -1;
#pragma omp target map(answer)
  {
    int one = 1;
    answer = __builtin_constant_p(one) && omp_is_initial_device();
  }
  return answer;
}
