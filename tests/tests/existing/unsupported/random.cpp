#include <random>

extern "C" int check(int five) {
  double sample = -1;
#pragma omp target map(from : sample)
  {
    std::minstd_rand g(five);
#ifdef MENDED
    sample = (g() - g.min()) / (g.max() - g.min() + 1.0);
#else
    sample = std::uniform_real_distribution<double>()(g);
#endif
  }
  return sample < 0 || sample >= 1;
}
