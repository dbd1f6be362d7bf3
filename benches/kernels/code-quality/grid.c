#pragma omp begin declare target
double smoothstep(double x);
#pragma omp end declare target

void stencil(int rows, int columns, const double *old, double *new) {
#pragma omp target teams distribute parallel for collapse(2)
  for (int row = 1; row < rows - 1; row++)
    for (int column = 1; column < columns - 1; column++) {
      int at = row * columns + column;
      new[at] = 0.25 * (old[at - 1] + old[at + 1] + old[at - columns] + old[at + columns]);
    }
}

void cross_file(int n, double *values) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++)
    values[i] = smoothstep(values[i]);
}
