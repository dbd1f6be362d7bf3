// Mistakes for which the usual advice would be wrong.
#include <algorithm>
#include <numeric>

extern "C" int reads_one_row_too_many() {
  double grid[8][10] = {}, (*rows)[10] = grid, sum = 0;
#pragma omp target map(to : rows[0 : 5][0 : 10]) map(sum)
  for (int i = 0; i < 6; i++)
    sum += rows[i][3];
  return 0;
}

extern "C" int reads_one_row_of_any_length_too_many() {
#pragma clang diagnostic ignored "-Wvla-cxx-extension"
  int n = 10;
  typedef double Row[n];
  double grid[80] = {}, sum = 0;
  Row *rows = (Row *)grid;
#pragma omp target map(to : rows[0 : 5][0 : n]) map(sum)
  for (int i = 0; i < 6; i++)
    sum += rows[i][3];
  return 0;
}

extern "C" int maps_pointers_but_not_their_rows() {
  int row[4], *both[2] = {row, row}, **rows = both;
#pragma omp target map(rows[0 : 2])
  for (int i = 0; i < 2; i++)
    rows[i][2] = 1;
  return 0;
}

extern "C" int reduces_only_in_each_team() {
  int sum = 0;
#pragma omp target teams distribute map(sum)
  for (int row = 0; row < 8; row++) {
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 100; i++)
      sum++;
  }
  return 0;
}

extern "C" int overruns_in_two_calls_of_one_algorithm() {
  int values[64] = {}, *p = values, sum = 0;
#pragma omp target map(to : p[0 : 50]) map(sum)
  {
    sum = std::accumulate(p, p + 51, 0);
    sum += std::accumulate(p, p + 52, 0);
  }
  return 0;
}

extern "C" int overruns_a_private_copy() {
  int weights[4] = {}, n = 5;
#pragma omp target teams firstprivate(weights) num_teams(1)
  weights[n - 1] = 1;
  return 0;
}

struct Shape {
  virtual int sides() { return 4; }
};

extern "C" int calls_a_virtual_function_of_the_hosts() {
#pragma clang diagnostic ignored "-Wopenmp-mapping"
  Shape square, *shape = &square;
  int sides = 0;
#pragma omp target map(shape[0 : 1], sides)
  sides = shape->sides();
  return 0;
}
