#include <stdint.h>
#include <stdlib.h>

static unsigned draw(uint64_t x) {
#ifdef MENDED
  x = x * 6364136223846793005u + 1;
  return x >> 33;
#else
  return x + rand();
#endif
}

int check(int five) {
  unsigned number = 0;
#pragma omp target map(from : number)
  number = draw(five);
  return number == 0;
}
