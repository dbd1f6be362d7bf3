// Each function has a region touch host memory once, on the marked line.
#include <stdlib.h>
#include <string.h>

int forgets_to_map_a_pointer(void) {
  int *counts = calloc(40, sizeof *counts), sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 40; i++)
    sum += counts[i]; // unmapped
  free(counts);
  return 0;
}

int writes_through_a_forgotten_pointer(void) {
  int host[16] = {0}, *p = host;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 8; i++)
    p[i] = 1; // unmapped
  return host[8] != 0;
}

int maps_a_struct_but_not_its_buffer(void) {
  float samples[24] = {0}, first = 0;
  struct {
    float gain, *samples;
  } signal = {2, samples};
#pragma omp target map(to : signal) map(from : first)
  first = signal.gain * signal.samples[0]; // unmapped
  return 0;
}

int maps_row_pointers_but_not_rows(void) {
  int top[4] = {1}, bottom[4] = {2}, *rows[2] = {top, bottom}, column[2];
#pragma omp target teams distribute map(to : rows) map(from : column)
  for (int r = 0; r < 2; r++)
    column[r] = rows[r][0]; // unmapped
  return 0;
}

struct link {
  int value;
  struct link *next;
};

int maps_only_the_head_of_a_list(void) {
  struct link tail = {2, NULL}, head = {1, &tail};
  int sum = 0;
#pragma omp target map(to : head) map(sum)
  {
    sum += head.value;
    sum += head.next->value; // unmapped
  }
  return 0;
}

int passes_a_host_pointer_as_a_device_pointer(void) {
  static double table[8] = {1, 2, 3};
  double *p = table, got = 0;
#pragma omp target is_device_ptr(p) map(from : got)
  got = p[2]; // unmapped
  return 0;
}

int copies_from_a_host_string(void) {
  struct {
    const char *text;
  } label = {"a string on the host"};
  char copy[16] = "";
#pragma omp target map(to : label) map(copy)
  memcpy(copy, label.text, sizeof copy); // unmapped
  return 0;
}

#pragma omp declare target
int *weights;
static int weight(int i) {
  return weights[i]; // unmapped
}
#pragma omp end declare target

int updates_a_global_with_a_host_address(void) {
  int host[4] = {1, 2, 3, 4}, got = 0;
  weights = host;
#pragma omp target update to(weights)
#pragma omp target map(from : got)
  got = weight(3);
  return 0;
}

int frees_the_hosts_memory(void) {
  void *block = malloc(64);
  long address = (long)block;
#pragma omp target
  free((void *)address); // unmapped
  free(block);
  return 0;
}
