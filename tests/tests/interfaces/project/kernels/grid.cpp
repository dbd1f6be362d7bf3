#include "grid.hpp"

template <class T> void shift(int n, T by, T *values) {
#pragma omp target map(values[0 : n])
  for (int i = 0; i < n; i++) values[i] += by;
}

float brighten(Grid *grid) {
  if (!grid->width) throw "it is empty";
  float total = 0;
#pragma omp target map(total)
  for (int i = 0; i < grid->width * grid->height; i++) total += ++grid->cells[i];
  return total;
}
