// In each function two threads or teams touch one place in no order, on the marked line.
#include <omp.h>
#include <vector>

namespace {
struct Tally {
  double total = 0;
  void add(int n) {
#pragma omp target teams distribute parallel for map(this[0 : 1])
    for (int i = 0; i < n; i++)
      total += i; // race
  }
};
} // namespace

extern "C" int sums_into_a_member() {
  Tally().add(300);
  return 0;
}

namespace {
template <class T> void scatter(T *out, int n, const int *where, int m) {
#pragma omp target parallel for num_threads(4) map(out[0 : n]) map(to : where[0 : m])
  for (int i = 0; i < m; i++)
    out[where[i]] = i + 1; // race
}
} // namespace

extern "C" int scatters_with_a_repeated_index() {
  std::vector<int> where{0, 1, 2, 3, 4, 5, 6, 0};
  std::vector<float> out(7);
  scatter(out.data(), 7, where.data(), 8);
  return 0;
}

extern "C" int counts_through_a_lambdas_reference() {
  int result = 0;
#pragma omp target map(from : result)
  {
    int calls = 0;
    auto count = [&] {
      calls++; // race
    };
#pragma omp parallel num_threads(4)
    count();
    result = calls;
  }
  return 0;
}

// Neighbouring bit-fields are one memory location.
extern "C" int sets_neighbouring_bit_fields() {
  struct {
    unsigned low : 4, high : 4;
  } bits{};
#pragma omp target parallel num_threads(2) map(bits)
  omp_get_thread_num() ? bits.low = 1 : bits.high = 2; // race
  return 0;
}

#pragma omp declare target
namespace {
unsigned seed = 1;
unsigned next_random() {
  return seed = seed * 1664525 + 1013904223; // race
}
} // namespace
#pragma omp end declare target

extern "C" int shares_a_random_generator() {
  unsigned out[128];
#pragma omp target teams distribute parallel for map(from : out)
  for (int i = 0; i < 128; i++)
    out[i] = next_random();
  return 0;
}
