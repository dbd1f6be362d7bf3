// References and lambdas.
#include <algorithm>
#include <cstddef>
#include <offload.h>

template <class Body> static void for_each(size_t n, Body body) {
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < n; i++)
    body(i);
}

static void scribble(const int &value) { const_cast<int &>(value) = -1; }

using Reference = int &;
struct Writer {
  int &place;
  explicit Writer(const int &value) : place((Reference)value) {}
};

#define PRAGMA(text) _Pragma(#text)
#define SCRIBBLES(name, ...)                                                                       \
  OFFLOAD_SAFE int name(const int *a) {                                                            \
    int sum;                                                                                       \
    PRAGMA(omp target map(to : a[0 : 2]) map(from : sum)) {                                        \
      __VA_ARGS__;                                                                                 \
      sum = a[0] + a[1];                                                                           \
    }                                                                                              \
    return sum;                                                                                    \
  }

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

SCRIBBLES(casts_a_reference, scribble(a[0]))
SCRIBBLES(casts_in_lambda, auto set = [](const int &v) { const_cast<int &>(v) = -1; }; set(a[0]))
SCRIBBLES(casts_a_choice, const int &most = a[0] > a[1] ? a[0] : a[1]; *(int *)&most = -1)
SCRIBBLES(casts_a_result, const_cast<Reference>(std::max(a[0], a[1])) = -1)
SCRIBBLES(casts_in_constructor, Writer writer(a[0]); writer.place = -1)

OFFLOAD_SAFE void weighted(OFFLOAD_INFER int n, const int *in, int *out) {
  int weights[2] = {10, 100};
  auto at = [&](int i) { return in[i] * weights[i % 2]; };
#pragma omp target teams distribute parallel for map(to : in[0 : n]) map(out[0 : n])
  for (int i = 0; i < n; i++)
    out[i] = at(i);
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
