#include <omp.h>

int check(int five) {
  int last = 0;
#pragma omp target map(from : last)
  {
#ifdef MENDED
    int *squares = omp_alloc(five * sizeof(int), omp_default_mem_alloc);
#else
    int squares[five];
#endif
    for (int i = 0; i < five; i++) squares[i] = i * i;
    last = squares[squares[2]];
#ifdef MENDED
    omp_free(squares, omp_default_mem_alloc);
#endif
  }
  return last != 16;
}
