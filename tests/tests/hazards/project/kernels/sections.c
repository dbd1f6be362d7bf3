// Sections that the wrapper's own measure does not show.
#include <offload.h>
#include <omp.h>
#include <stddef.h>

OFFLOAD_SAFE int on_device(void) {
  int is_device = 0;
#pragma omp target map(from : is_device)
  is_device = !omp_is_initial_device();
  return is_device;
}

typedef struct { int used; int slots[7]; } Row;

OFFLOAD_SAFE void fill_row(Row *row) {
  int used = row->used;
#pragma omp target map(row->slots[0 : row->used])
  for (int i = 0; i < used; i++)
    row->slots[i] = 5;
}

OFFLOAD_SAFE void fill_columns(OFFLOAD_INFER int n, int k, int (*m)[4] OFFLOAD_LEN(n)) {
#pragma omp target map(m[n - 1][0 : k])
  for (int i = 0; i < k; i++)
    m[n - 1][i] = 5;
}

OFFLOAD_SAFE void fill_copy(OFFLOAD_INFER int n, long shift, int k, int *a OFFLOAD_LEN(n)) {
  int *moved = a + shift;
#pragma omp target map(moved[0 : k])
  for (int i = 0; i < k; i++)
    moved[i] = 5;
}

void fill_elsewhere(int *a, int k);

OFFLOAD_SAFE void fill_in_callee(OFFLOAD_INFER int n, long shift, int k, int *a OFFLOAD_LEN(n)) {
  fill_elsewhere(a + shift, k);
}

OFFLOAD_SAFE void fill_part(OFFLOAD_INFER size_t n, size_t start, size_t k, int *a OFFLOAD_LEN(n),
                            int *next OFFLOAD_LEN(n)) {
#pragma omp target map(a[start : k], next[0 : n])
  for (size_t i = start; i < start + k; i++)
    a[i] = 5 + (n ? next[0] : 0);
}

OFFLOAD_SAFE void fill_from_team(OFFLOAD_INFER int n, int k, int *a OFFLOAD_LEN(n)) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
#pragma omp target map(a[0 : k])
    for (int i = 0; i < k; i++)
      a[i] = 5;
  }
}

// `out` is mapped when the region is refused, and must not come back unwritten.
OFFLOAD_SAFE void copy_part(OFFLOAD_INFER int n, int k, const int *in OFFLOAD_LEN(n), int *out) {
#pragma omp target data map(from : out[0 : n])
  {
#pragma omp target map(to : in[0 : k])
    for (int i = 0; i < n; i++)
      out[i] = i < k ? in[i] : 0;
  }
}

OFFLOAD_SAFE void fetch(OFFLOAD_INFER int n, int k, int *a OFFLOAD_LEN(n)) {
#pragma omp target data map(to : a[0 : n])
  {
#pragma omp target
    a[0] = 5;
#pragma omp target update from(a[0 : k])
  }
}

OFFLOAD_SAFE void fetch_column(OFFLOAD_INFER int n, int k, int (*m)[4] OFFLOAD_LEN(n)) {
#pragma omp target data map(to : m[0 : n])
  {
#pragma omp target
    m[0][1] = 5;
#pragma omp target update from(m[0 : k][1])
  }
}

OFFLOAD_SAFE void fetch_columns(OFFLOAD_INFER int n, int k, int (*m)[4]) {
#pragma omp target data map(to : m[0 : n])
  {
#pragma omp target
    for (int i = 0; i < n; i++)
      m[i][0] = m[i][3] = 5;
#pragma omp target update from(m[0 : n][0 : k])
  }
}

OFFLOAD_SAFE int own_memory(int k) {
  int own[4] = {1, 2, 3, 4}, *p = own, sum = 0;
#pragma omp target map(to : p[0 : k]) map(sum)
  for (int i = 0; i < k; i++)
    sum += p[i];
  return sum;
}

static int *kept;

// At the end of this scope, the runtime is given a device address as the section's base.
OFFLOAD_SAFE void fill_through_global(OFFLOAD_INFER int n, int k, int *a OFFLOAD_LEN(n)) {
  kept = a;
#pragma omp target data map(kept[0 : k]) use_device_ptr(kept)
  {
    int *on_device = kept;
#pragma omp target is_device_ptr(on_device)
    for (int i = 0; i < k; i++)
      on_device[i] = 5;
  }
}

OFFLOAD_SAFE void inner_points(OFFLOAD_INFER size_t n, const int *a, int *b) {
  if (n < 3)
    return;
#pragma omp target map(to : a[0 : n]) map(from : b[1 : n - 2])
  for (size_t i = 1; i < n - 1; i++)
    b[i] = a[i - 1] + a[i + 1];
}

// The host uses `b` before the return, so the section is all that bounds it.
OFFLOAD_SAFE void clears_first(size_t n, int *b) {
  b[0] = 0;
  if (n < 3)
    return;
#pragma omp target map(b[1 : n - 2])
  b[1] = 1;
}

OFFLOAD_SAFE void negate_on_device(OFFLOAD_INFER int n, int *a) {
#pragma omp target has_device_addr(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i] = -a[i];
}

#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
OFFLOAD_SAFE void old_style(n, by, more, a) int n; float by; short more; float *a; {
#pragma omp target map(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i] = a[i] * by + more;
}
