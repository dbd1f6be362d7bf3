// Code that is right on a device's own copy, and wrong on the caller's memory.
#include <offload.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The volatile keeps the compiler from folding what it has been promised.
#define MISALIGNMENT(p, bytes) ({ volatile uintptr_t address = (uintptr_t)(p); address % (bytes); })

OFFLOAD_SAFE void doubled(OFFLOAD_INFER size_t n, float *a) {
#pragma omp target map(a[0 : n])
  {
    float off = MISALIGNMENT(a, 64);
#pragma omp simd aligned(a : 64)
    for (size_t i = 0; i < n; i++)
      a[i] = a[i] * 2 + off;
  }
}

typedef float *__attribute__((align_value(128))) wide_pointer;

OFFLOAD_SAFE void doubled_by_typedef(OFFLOAD_INFER size_t n, wide_pointer a) {
#pragma omp target map(a[0 : n])
  for (size_t i = 0; i < n; i++)
    a[i] = a[i] * 2 + MISALIGNMENT(a, 128);
}

typedef float four __attribute__((vector_size(16)));
static void double_fours(size_t n, four *all) {
  for (size_t i = 0; i < n / 4; i++)
    all[i] *= 2;
}

OFFLOAD_SAFE void doubled_in_fours(OFFLOAD_INFER size_t n, float *a) {
#pragma omp target map(a[0 : n])
  double_fours(n, (four *)a);
}

static void scribble(const int *a) { *(int *)a = -1; }
static void hand_on(const int *a) { scribble(a + 1 - 1); }
void scribble_on_host(const int *a);
#pragma omp begin declare target
void scribble_elsewhere(const int *a);
#pragma omp end declare target

#define PRAGMA(text) _Pragma(#text)
#define SCRIBBLES(name, on_host, in_region)                                                        \
  OFFLOAD_SAFE int name(const int *a) {                                                            \
    int sum;                                                                                       \
    on_host;                                                                                       \
    PRAGMA(omp target map(to : a[0 : 2]) map(from : sum)) {                                        \
      in_region;                                                                                   \
      sum = a[0] + a[1];                                                                           \
    }                                                                                              \
    return sum;                                                                                    \
  }

SCRIBBLES(casts, , ((int *)a)[0] = -1)
SCRIBBLES(casts_a_copy, , const int *p = &a[0]; *(int *)p = -1)
SCRIBBLES(casts_in_callee, , hand_on(a))
typedef int *pointer;
SCRIBBLES(casts_a_sum, , int *p = (int *)(1 + a); p[-1] = -1)
SCRIBBLES(casts_by_typedef, , ((pointer)a)[0] = -1)
SCRIBBLES(casts_a_number, , int *p = (int *)(uintptr_t)a; p[0] = -1)
SCRIBBLES(casts_twice, , *(int *)(const void *)a = -1)
SCRIBBLES(casts_by_union, , union { const int *in; int *out; } u = {a}; u.out[0] = -1)
SCRIBBLES(casts_silently, , memset(a, 255, sizeof(int)))
SCRIBBLES(casts_in_another_file, , scribble_elsewhere(a))
SCRIBBLES(casts_on_host, scribble_on_host(a), )

typedef struct { int kept, scratch; } Pair;
#pragma omp declare mapper(Pair p) map(tofrom : p.kept) map(to : p.scratch)

OFFLOAD_SAFE void mix(OFFLOAD_INFER int n, Pair *a) {
#pragma omp target map(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i].kept += a[i].scratch *= 10;
}

OFFLOAD_SAFE void mix_and_update(OFFLOAD_INFER int n, Pair *a) {
#pragma omp target data map(to : a[0 : n])
  {
#pragma omp target
    for (int i = 0; i < n; i++)
      a[i].kept += a[i].scratch *= 10;
#pragma omp target update from(a[0 : n])
  }
}

typedef struct { int used, items[3]; } Bag;
#pragma omp declare mapper(Bag b) map(to : b.used) map(tofrom : b.items[0 : b.used])

OFFLOAD_SAFE void bump_bags(OFFLOAD_INFER int n, Bag *a) {
#pragma omp target map(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i].items[0]++;
}

typedef struct { int *items, count; } List;
#pragma omp declare mapper(List l) map(l, l.items[0 : l.count])

OFFLOAD_SAFE void bump_list(OFFLOAD_INFER int n, int k, int *a OFFLOAD_LEN(n)) {
  List list = {a, k};
#pragma omp target map(list)
  for (int i = 0; i < list.count; i++)
    list.items[i]++;
}
