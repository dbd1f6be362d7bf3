// References and lambdas.
#include <cstddef>
#include <offload.h>

template <class Body> static void for_each(size_t n, Body body) {
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < n; i++)
    body(i);
}

static void scribble(const int &value) { const_cast<int &>(value) = -1; }

enum Mode { sync_, async, thread };

extern "C" {

OFFLOAD_SAFE void own_addresses(OFFLOAD_INFER size_t n, size_t *a OFFLOAD_LEN(n)) {
  for_each(n, [=](size_t i) { a[i] += (size_t)&a[i]; });
}

OFFLOAD_SAFE void grown(int n, int m, int *a) {
  int &least = n < m ? n : m;
  least = 8;
#pragma omp target map(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i] = 5;
}

OFFLOAD_SAFE int casts_a_reference(const int *a) {
  int sum;
#pragma omp target map(to : a[0 : 2]) map(from : sum)
  {
    scribble(a[0]);
    sum = a[0] + a[1];
  }
  return sum;
}

// Each of these captures by reference, and each is compiled rightly.
OFFLOAD_SAFE void scaled(OFFLOAD_INFER int n, int by, int *a) {
  int mode = async;
  auto settle = [&] { mode += thread; };
  settle();
  auto times = [&](int x) { return x * by; };
#pragma omp target map(a[0 : n])
  for (int i = 0; i < n; i++) {
    auto add = [&] { a[i] = times(a[i]) + mode; };
    add();
  }
}
}
