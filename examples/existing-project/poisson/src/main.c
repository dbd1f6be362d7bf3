#include "poisson.h"
#include "version.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int side = DEFAULT_SIDE;
  for (int option; (option = getopt(argc, argv, "n:")) != -1;) side = option == 'n' ? atoi(optarg) : 0;
  if (side < 3 || side > 4096) {
    fprintf(stderr, "usage: %s [-n SIDE], with a side from 3 to 4096\n", argv[0]);
    return 2;
  }
  double *source = calloc(2 * side * side, sizeof *source), step = M_PI / (side - 1), error = 0;
  if (!source) return 1;
  double *solution = source + side * side;
  for (int i = 0; i < side * side; i++) source[i] = 2 * M_PI * M_PI * sin(i / side * step) * sin(i % side * step);
  poisson_solve(side, side * side, source, solution);
  for (int i = 0; i < side * side; i++) error = fmax(error, fabs(solution[i] - source[i] / (2 * M_PI * M_PI)));
  printf("poisson %s: %d x %d points, error %.1e\n", POISSON_VERSION, side, side, error);
  free(source);
}
