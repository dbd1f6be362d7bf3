#include <omp.h>

/// Makes the host the default device until the call that it is in has ended.
int choose_the_host(void) {
  omp_set_default_device(omp_get_initial_device());
  int answer = -1;
#pragma omp target map(answer)
  {
    int one = 1;
    answer = __builtin_constant_p(one) && omp_is_initial_device();
  }
  return answer;
}

static int count_teams(void) {
  int count;
#pragma omp target map(from : count)
  count = omp_get_num_teams();
  return count;
}

/// The teams that two regions see in all, each started by one of the host's teams.
int teams_seen_from_teams(void) {
  int seen[2] = {0, 0};
#pragma omp teams distribute num_teams(2)
  for (int i = 0; i < 2; i++)
    seen[i] = count_teams();
  return seen[0] + seen[1];
}
