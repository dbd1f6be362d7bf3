// C++ with no `extern "C"`: templates, namespaces, classes and exceptions.
#include <offload.h>
#include <omp.h>
#include <stddef.h>
#include <stdexcept>

template <class T> OFFLOAD_SAFE OFFLOAD_FOR(float, double) void scale(OFFLOAD_INFER size_t n, T by, T *values) {
#pragma omp target teams distribute parallel for map(values[0 : n])
  for (size_t i = 0; i < n; i++) values[i] *= omp_is_initial_device() ? 0 : by;
}

// An overload that Rust must not get instead.
template <class T> void scale(T &value) { value *= 2; }

namespace algebra {
inline namespace v2 {

template <class T> struct Pair { T first, second; };

template <class T> struct Span {
  size_t n;
  T offset;
  const T *data OFFLOAD_LEN(n);
};

template <class T> OFFLOAD_SAFE OFFLOAD_FOR(double, float) Pair<T> ends(const Span<T> &span) {
  Pair<T> ends = {0, 0};
#pragma omp target map(ends)
  if (span.n) ends = {span.data[0] + span.offset, span.data[span.n - 1] + span.offset};
  return ends;
}

/// Adds up what it is given, on its device.
template <class T> class Total {
public:
  explicit Total(T start) {
    if (start < 0) throw std::invalid_argument("a total starts at 0 or more");
    sum = new T(start);
#pragma omp target enter data map(to : sum[0 : 1])
  }
  ~Total() {
#pragma omp target exit data map(delete : sum[0 : 1])
    delete sum;
  }
  T add(size_t n, const T *values) {
    T *own = sum, now;
#pragma omp target map(to : values[0 : n]) map(present, alloc : own[0 : 1]) map(from : now)
    {
      for (size_t i = 0; i < n; i++) *own += values[i];
      now = *own;
    }
    return now;
  }

private:
  T *sum;
};

template <class T> void total_free(Total<T> *total) { delete total; }

template <class T> OFFLOAD_SAFE OFFLOAD_FOR(float, double) OFFLOAD_NEW(total_free) Total<T> *total_new(T start) {
  return new Total<T>(start);
}

template <class T>
OFFLOAD_SAFE OFFLOAD_FOR(float, double) T total_add(Total<T> &total, OFFLOAD_INFER size_t n, const T *values OFFLOAD_LEN(n)) {
  return total.add(n, values);
}

} // namespace v2

namespace type {
template <class T> OFFLOAD_SAFE OFFLOAD_FOR(int, unsigned char) size_t size() { return sizeof(T); }
} // namespace type
} // namespace algebra

struct Wide { long parts[4]; };

/// It throws after a region has written to `a`.
OFFLOAD_SAFE Wide fail(int how, signed char small, Wide wide, int a[1]) {
#pragma omp target map(a[0 : 1])
  a[0] = small;
  if (how == 1) throw std::out_of_range("caf\xc3\xa9 \xff");
  if (how == 2) throw "plain text";
  if (how == 3) throw 3;
  return wide;
}

extern "C" OFFLOAD_SAFE bool fail_with_c_linkage(bool fails) {
  if (fails) throw std::runtime_error("as asked");
  return true;
}
