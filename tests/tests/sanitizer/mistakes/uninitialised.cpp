// Each function reads device memory that nothing has written, on the marked line.
#include <vector>

namespace {
template <class T> void add_to(T *y, const T *x, int n) {
#pragma omp target teams distribute parallel for map(to : x[0 : n]) map(from : y[0 : n])
  for (int i = 0; i < n; i++)
    y[i] += x[i]; // uninitialised
}
} // namespace

extern "C" int adds_to_a_vector_mapped_from() {
  std::vector<float> x(30, 1), y(30, 2);
  add_to(y.data(), x.data(), 30);
  return 0;
}

namespace {
struct Buffer {
  int *data;
  explicit Buffer(int *host) : data(host) {
#pragma omp target enter data map(to : this[0 : 1]) map(alloc : data[0 : 8])
  }
  ~Buffer() {
#pragma omp target exit data map(delete : data[0 : 8], this[0 : 1])
  }
  int sum() {
    int sum = 0;
#pragma omp target map(sum)
    for (int i = 0; i < 8; i++)
      sum += data[i]; // uninitialised
    return sum;
  }
};
} // namespace

extern "C" int allocates_in_a_constructor_and_never_copies() {
  int host[8] = {1, 2, 3};
  Buffer(host).sum();
  return 0;
}

extern "C" int reads_an_unset_member_in_a_lambda() {
  struct Range {
    int low, high;
  } range{1, 9};
  int width = 0;
#pragma omp target map(alloc : range) map(from : width)
  {
    auto measure = [](const Range &r) {
      return r.high - r.low; // uninitialised
    };
    range.low = 2;
    width = measure(range);
  }
  return 0;
}

namespace {
struct Series {
  int n;
  double *terms;
};
#pragma omp declare mapper(Series s) map(to : s) map(alloc : s.terms[0 : s.n])
} // namespace

extern "C" int reads_what_a_mapper_only_allocates() {
  std::vector<double> terms(6, 1);
  Series series{6, terms.data()};
  double got = 0;
#pragma omp target map(to : series) map(from : got)
  got = series.terms[4] + 1; // uninitialised
  return 0;
}
