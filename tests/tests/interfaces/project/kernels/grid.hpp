// It knows nothing of offload, and neither does its source.
#pragma once

struct Grid {
  int width, height;
  float *cells;
};

template <class T> void shift(int n, T by, T *values);

extern "C" float brighten(Grid *grid);
