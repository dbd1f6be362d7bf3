#include "raw.h"
#include <offload.h>
#include <omp.h>
#include <stdarg.h>
#include <stdbool.h>

struct secret { int value; };
struct same { int a; };
struct __attribute__((packed)) packed { char tag; int32_t value; };
struct mixed {
  unsigned low : 3;
  int sign : 7;
  int : 0;
  bool flag : 1;
  union { int32_t whole; f32 real; };
  struct { char letter; } in;
  _Alignas(16) double wide;
  short rest[];
};
typedef enum { DOWN = -1, UP = 1 } direction;

struct secret *make_secret(void) {
  static struct secret secret = {42};
  return &secret;
}
int walk(const node *list) { return list ? list->visit(*list) + walk(list->next) : 0; }
int take_same(struct same same) { return same.a; }
struct packed bump(struct packed p, direction d) { return (struct packed){p.tag, p.value + d}; }
double digest(struct mixed *m) {
  double sum = m->low + m->sign + m->flag + m->whole + m->in.letter + m->wide;
  m->sign = -64;
  return sum;
}
int sum_of(int count, ...) {
  va_list list;
  va_start(list, count);
  int sum = 0;
  while (count--)
    sum += va_arg(list, int);
  va_end(list);
  return sum;
}
int match(void) __asm__("another_symbol");
int match(void) { return 5; }
int peek(const struct secret *secret) { return secret->value; }

OFFLOAD_UNSAFE int pick(OFFLOAD_INFER size_t n, const int *a, size_t index) {
  int value;
#pragma omp target map(to : a[0 : n]) map(from : value)
  value = a[index];
  return value;
}

// Waits, for up to 20 seconds, until another call is inside this region too.
OFFLOAD_UNSAFE bool meet(uintptr_t counter, const int a[2]) {
  bool met = false;
#pragma omp target map(to : a[0 : 2]) map(met)
  {
    __atomic_fetch_add((int *)counter, a[0], __ATOMIC_RELAXED);
    for (double end = omp_get_wtime() + 20; !met && omp_get_wtime() < end;)
      met = __atomic_load_n((int *)counter, __ATOMIC_RELAXED) == 2;
  }
  return met;
}
