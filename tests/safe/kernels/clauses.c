// Host data must move exactly as the clauses say.
#include <offload.h>
#include <stddef.h>

OFFLOAD_SAFE void scratch(OFFLOAD_INFER size_t n, int *a) {
#pragma omp target map(to : a[0 : n])
  for (size_t i = 0; i < n; i++)
    a[i] = -1;
}

OFFLOAD_SAFE void repeat(OFFLOAD_INFER size_t n, int times, int *a, int *b) {
#pragma omp target data map(tofrom : a[0 : n]) map(to : b[0 : n])
  for (int time = 0; time < times; time++) {
#pragma omp target map(to : a[0 : n]) map(from : b[0 : n])
    for (size_t i = 0; i < n; i++)
      a[i] += ++b[i];
  }
}

OFFLOAD_SAFE void maybe(OFFLOAD_INFER size_t n, int really, int *a) {
  if (really) {
#pragma omp target map(from : a[0 : n])
    for (size_t i = 0; i < n; i++)
      a[i] = 1;
  }
}

// Each digit of the result is what one side saw.
OFFLOAD_SAFE int converse(int *a OFFLOAD_LEN(2)) {
  int seen = 0;
#pragma omp target update from(a[0 : 2])
#pragma omp target enter data map(to : a[0 : 2])
  a[0] = 2;
#pragma omp target map(a[0 : 2], seen)
  seen = a[0], a[1] = 3;
  seen = seen * 10 + a[1];
#pragma omp target update from(a[1 : 1])
  seen = seen * 10 + a[1];
#pragma omp target map(always, to : a[0 : 1]) map(seen)
  seen = seen * 10 + a[0], a[0] = 9;
#pragma omp target exit data map(delete : a[0 : 2])
  return seen;
}

struct vector { size_t n; const int *data; };

static long total_of(struct vector v) {
  long sum = 0;
#pragma omp target map(to : v, v.data[0 : v.n]) map(sum)
  for (size_t i = 0; i < v.n; i++)
    sum += v.data[i];
  return sum;
}

// The flat shim over code that is built on a struct of pointers.
OFFLOAD_SAFE long totals(OFFLOAD_INFER size_t n, const int *a OFFLOAD_LEN(n), const int *b OFFLOAD_LEN(n)) {
  long sum = 0;
#pragma omp target data map(to : a[0 : n], b[0 : n])
  sum = total_of((struct vector){n, a}) + total_of((struct vector){n, b});
  return sum;
}

// The default map type would write to a shared slice.
OFFLOAD_SAFE int first(const int *a) {
  int value;
#pragma omp target map(a[0 : 2]) map(from : value)
  value = a[0];
  return value;
}

OFFLOAD_SAFE void chunks(OFFLOAD_INFER size_t n, int *a OFFLOAD_LEN(n)) {
#pragma omp parallel for num_threads(3)
  for (size_t start = 0; start < n; start += 4) {
    size_t length = n - start < 4 ? n - start : 4;
#pragma omp target map(a[start : length]) nowait
    for (size_t i = start; i < start + length; i++)
      a[i] *= 2;
  }
}

OFFLOAD_SAFE void resident(OFFLOAD_INFER size_t n, int *a OFFLOAD_LEN(n)) {
  for (int pass = 0; pass < 2; pass++) {
#pragma omp target
    for (size_t i = 0; i < n; i++)
      a[i] += 1;
  }
}

OFFLOAD_SAFE void expects_present(OFFLOAD_INFER size_t n, int *a) {
#pragma omp target map(present, alloc : a[0 : n])
  for (size_t i = 0; i < n; i++)
    a[i] += 1;
}

OFFLOAD_SAFE void device_only(OFFLOAD_INFER size_t n, int *a OFFLOAD_LEN(n)) {
#pragma omp target is_device_ptr(a)
  for (size_t i = 0; i < n; i++)
    a[i] = -a[i];
}

OFFLOAD_SAFE void window(size_t start, size_t length, int *a) {
#pragma omp target map(a[start : length])
  for (size_t i = start; i < start + length; i++)
    a[i] += 1;
}

// The host reads `*count` to size the launch.
OFFLOAD_SAFE int count_to(const unsigned char *count, const unsigned char *step) {
  int sum = 0;
#pragma omp target teams distribute map(to : step[0 : 1], count[0 : 1]) reduction(+ : sum)
  for (int i = 0; i < *count; i += *step | 1)
    sum++;
  return sum;
}

// The host still counts the iterations when something trivial comes first.
OFFLOAD_SAFE int count_later(int unused, const unsigned char *ends) {
  int sum = 0;
#pragma omp target teams map(to : ends[0 : 2]) reduction(+ : sum)
  {
    (void)unused;
#pragma omp distribute parallel for reduction(+ : sum)
    for (int i = ends[0]; i < ends[1]; i++)
      sum++;
  }
  return sum;
}

OFFLOAD_SAFE void present_tail(size_t start, OFFLOAD_INFER size_t n, int *a OFFLOAD_LEN(n)) {
  if (start > n)
    return;
#pragma omp target data map(present, alloc : a[start : n - start])
#pragma omp target map(present, alloc : a[start : n - start])
  for (size_t i = start; i < n; i++)
    a[i] += 1;
}

OFFLOAD_SAFE void refresh(OFFLOAD_INFER size_t n, int *a OFFLOAD_LEN(n)) {
#pragma omp target update to(present : a[0 : n])
#pragma omp target
  for (size_t i = 0; i < n; i++)
    a[i] += 1;
#pragma omp target update from(present : a[0 : n])
}

OFFLOAD_SAFE void fetch_head(int *a OFFLOAD_LEN(3)) {
#pragma omp target data map(to : a[0 : 1])
  {
#pragma omp target map(a[0 : 1])
    a[0] += 1;
#pragma omp target update from(a[0 : 3])
  }
}

OFFLOAD_SAFE void widen(size_t start, size_t k, OFFLOAD_INFER size_t n, int *a) {
#pragma omp target data map(tofrom : a[start : k])
  {
#pragma omp target map(tofrom : a[start : k])
    for (size_t i = start; i < start + k; i++)
      a[i] += 1;
#pragma omp target map(tofrom : a[0 : n])
    for (size_t i = 0; i < n; i++)
      a[i] += 10;
  }
}

#define ALL(p, n) (p)[0 : (n)]
struct box { int sides[2]; };

OFFLOAD_SAFE void paint(struct box box, int *a, int *b) {
  enum { RED = 1, GREEN, CHANNELS };
  {
    size_t n = box.sides[0] * box.sides[1];
#pragma omp target map(from : ALL(a, n))
    for (size_t i = 0; i < n; i++)
      a[i] = RED;
  }
  {
    size_t n = box.sides[0] * CHANNELS;
#pragma omp target map(from : ALL(b, n))
    for (size_t i = 0; i < n; i++)
      b[i] = GREEN;
  }
}

// On the host, since clang takes only a constant length for a GPU.
OFFLOAD_ON_HOST
OFFLOAD_SAFE void count_bins(OFFLOAD_INFER size_t n, OFFLOAD_INFER size_t bins,
                             const unsigned *x OFFLOAD_LEN(n), int *h OFFLOAD_LEN(bins)) {
#pragma omp parallel for reduction(+ : h[0 : bins])
  for (size_t i = 0; i < n; i++)
    if (x[i] < bins)
      h[x[i]]++;
}
