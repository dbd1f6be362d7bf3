// Each function reads data that the host has changed since the last copy, on the marked line.
#include <string.h>

int changes_an_input_between_steps(void) {
  int in[16] = {0}, out[16];
#pragma omp target data map(to : in)
  for (int step = 0; step < 2; step++) {
#pragma omp target teams distribute parallel for map(from : out)
    for (int i = 0; i < 16; i++)
      out[i] = in[i] + 1; // stale
    in[5] = 100;
  }
  return 0;
}

int fills_an_array_after_entering_it(void) {
  char text[12] = "";
  int letters = 0;
#pragma omp target enter data map(to : text)
  strcpy(text, "too late");
#pragma omp target map(to : text) map(letters)
  for (int i = 0; i < 12; i++)
    letters += text[i] != 0; // stale
#pragma omp target exit data map(release : text)
  return 0;
}

int updates_less_than_it_changed(void) {
  double in[10] = {0}, sum = 0;
#pragma omp target data map(to : in)
  {
    for (int i = 0; i < 10; i++)
      in[i] = i + 1;
#pragma omp target update to(in[0 : 9])
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 10; i++)
      sum += in[i]; // stale
  }
  return 0;
}

#pragma omp declare target
int factor = 1;
static int scaled(int x) {
  return x * factor; // stale
}
#pragma omp end declare target

int changes_a_global_with_no_update(void) {
  int got = 0;
  factor = 3;
#pragma omp target map(from : got)
  got = scaled(5);
  return 0;
}

int changes_one_member_of_a_struct(void) {
  struct {
    int steps;
    float rate;
  } settings = {10, 0.5f};
  float got = 0;
#pragma omp target data map(to : settings)
  {
    settings.rate = 0.25f;
#pragma omp target map(from : got)
    {
      got = settings.steps;
      got *= settings.rate; // stale
    }
  }
  return 0;
}

int resets_a_sum_on_the_host_alone(void) {
  double error = 0;
#pragma omp target data map(error)
  for (int step = 0; step < 2; step++) {
    error = 0;
#pragma omp target map(error)
    error += 1; // stale
  }
  return 0;
}

int clears_counts_on_the_host_alone(void) {
  int counts[4] = {0};
#pragma omp target data map(counts)
  for (int step = 0; step < 2; step++) {
    memset(counts, 0, sizeof counts);
#pragma omp target
    for (int i = 0; i < 4; i++)
      counts[i]++; // stale
  }
  return 0;
}
