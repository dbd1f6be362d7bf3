// Clause values that a runtime aborts or overflows on.
#include <offload.h>
#include <omp.h>

OFFLOAD_SAFE void in_chunks(OFFLOAD_INFER int n, int chunk, int *a) {
#pragma omp target teams distribute parallel for map(a[0 : n]) num_teams(2) dist_schedule(static, chunk)
  for (int i = 0; i < n; i++)
    a[i]++;
}

OFFLOAD_SAFE void in_chunks_if_any(OFFLOAD_INFER int n, int chunk, int *a) {
  if (chunk > 0) {
#pragma omp target parallel for map(a[0 : n]) schedule(static, chunk)
    for (int i = 0; i < n; i++)
      a[i]++;
  }
}

OFFLOAD_SAFE void in_mended_chunks(OFFLOAD_INFER int n, int chunk, int *a) {
#pragma omp target map(a[0 : n])
  {
    chunk += !chunk;
#pragma omp parallel for schedule(static, chunk)
    for (int i = 0; i < n; i++)
      a[i]++;
  }
}

OFFLOAD_SAFE void on_threads(OFFLOAD_INFER int n, int threads, int *a) {
#pragma omp target parallel for map(a[0 : n]) num_threads(threads)
  for (int i = 0; i < n; i++)
    a[i]++;
}

void count_in_chunks(int n, int chunk, int *a);

OFFLOAD_SAFE void in_hidden_chunks(OFFLOAD_INFER int n, int chunk, int *a OFFLOAD_LEN(n)) {
  count_in_chunks(n, chunk, a);
}

OFFLOAD_SAFE void in_huge_shares(OFFLOAD_INFER int n, int k, int *a) {
#pragma omp target teams distribute parallel for map(a[0 : n]) dist_schedule(static, k)
  for (int i = 0; i < n; i++)
    a[i]++;
#pragma omp target teams distribute map(a[0 : n]) num_teams(2) dist_schedule(static, k)
  for (unsigned i = 0; i < n; i++)
    a[i]++;
#pragma omp target parallel for map(a[0 : n]) num_threads(4) schedule(static, k)
  for (int i = 0; i < n; i++)
    a[i]++;
#pragma omp target parallel for map(a[0 : n]) num_threads(4) schedule(dynamic, k)
  for (int i = 0; i < n; i++)
    a[i]++;
#pragma omp target parallel for map(a[0 : n]) num_threads(4) schedule(static, (long)k << 32)
  for (long i = 0; i < n; i++)
    a[i]++;
#pragma omp target teams distribute parallel for map(a[0 : n]) num_teams(k)
  for (int i = 0; i < n; i++)
    a[i]++;
}

OFFLOAD_SAFE int one_by_one_alone(OFFLOAD_INFER int n, int one, int *a) {
  int last = -1;
#pragma omp target teams distribute parallel for map(a[0 : n]) schedule(static, 1) num_threads(1)
  for (int i = 0; i < n; i++)
    a[i]++;
#pragma omp target teams distribute parallel for map(a[0 : n]) schedule(monotonic : static, 1) \
    num_teams(2) thread_limit(1) dist_schedule(static, 7)
  for (unsigned long i = 0; i < n; i++)
    a[i]++;
#pragma omp target teams distribute parallel for map(a[0 : n]) schedule(simd : static, 1) if (parallel : 0)
  for (unsigned i = 0; i < n; i++)
    a[i]++;
#pragma omp target parallel for map(a[0 : n]) schedule(simd, monotonic : static, 3) num_threads(2)
  for (long i = 0; i < n; i++)
    a[i]++;
#pragma omp target parallel for map(a[0 : n], last) schedule(static, one) num_threads(1) lastprivate(last)
  for (int i = 0; i < n; i++)
    a[last = i]++;
  return last;
}

OFFLOAD_SAFE int threads_after_asking(int k) {
  int threads;
#pragma omp target map(from : threads)
  {
    int before = omp_get_max_threads();
    omp_set_num_threads(k);
    threads = omp_get_max_threads();
    omp_set_num_threads(before);
  }
  return threads;
}
