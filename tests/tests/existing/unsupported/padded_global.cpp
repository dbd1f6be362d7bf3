struct Limits { double most = 1.5; char rounds = 2; };
Limits limits;
#ifdef MENDED
#pragma omp declare target link(limits)
#else
#pragma omp declare target(limits)
#endif

static double total() { return limits.most * limits.rounds; }

extern "C" int check(int) {
  double found = 0;
#pragma omp target map(to : limits) map(from : found)
  found = total();
  return found != 3;
}
