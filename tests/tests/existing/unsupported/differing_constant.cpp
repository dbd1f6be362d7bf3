#ifdef MENDED
#pragma omp begin declare target
#endif
#if defined(__NVPTX__) || defined(__AMDGPU__)
constexpr int lanes = 32;
#else
constexpr int lanes = 1;
#endif
#ifdef MENDED
#pragma omp end declare target
#endif

static int follow(const int &value) { return value; }
static int gap() { return follow(lanes) - lanes; }

extern "C" int check(int five) {
#pragma omp target map(from : five)
  five = gap();
  return five;
}
