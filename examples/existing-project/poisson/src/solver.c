#include "poisson.h"
#include <math.h>

double poisson_solve(int n, int sweeps, const double *f, double *u) {
  double change = 0, cell_area = 1 / ((n - 1.0) * (n - 1.0));
#pragma omp target data map(to : f[0 : n * n]) map(tofrom : u[0 : n * n])
  for (int sweep = 0; sweep < sweeps; sweep++) {
    change = 0;
    for (int colour = 0; colour < 2; colour++) {
#pragma omp target teams distribute parallel for reduction(max : change)
      for (int i = 0; i < n * n; i++) {
        int row = i / n, column = i % n;
        if (row == 0 || row == n - 1 || column == 0 || column == n - 1 || (row + column) % 2 != colour)
          continue;
        double better = (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + cell_area * f[i]) / 4;
        change = fmax(change, fabs(better - u[i]));
        u[i] = better;
      }
    }
  }
  return change;
}
