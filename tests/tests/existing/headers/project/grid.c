#include "grid.h"
#include <stdio.h>
#include <unistd.h>

int calls;

int edge_of(const options *chosen) { return chosen->edge; }

static void multiply(size_t n, real by, real *v) {
#pragma omp target teams distribute parallel for map(v[0 : n])
  for (size_t i = 0; i < n; i++) v[i] *= by;
}

void scale(size_t n, real by, real *v) { multiply(n, by, v); }

int main(int argc, char **argv) {
  real value = 1;
  while (getopt(argc, argv, "n:") == 'n') multiply(1, atoi(optarg), &value);
  printf("%s, call %d: %g; ", argv[0], ++calls, value);
  if (argv[argc] || argc == 1) return 7;
}
