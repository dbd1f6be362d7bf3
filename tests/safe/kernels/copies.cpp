// Each function adds `w` to the other array, through a copy of the struct or of a pointer to it.
#include <offload.h>

struct Chunk { int n; double *chunk OFFLOAD_LEN(n); const double *w OFFLOAD_LEN(n); };
struct Large { int n; double table[9000]; double *u OFFLOAD_LEN(n); const double *w OFFLOAD_LEN(n); };

template <class F> void each(int n, F step) {
#pragma omp target
  for (int i = 0; i < n; i++) step(i);
}

OFFLOAD_SAFE void in_a_lambda(Chunk *c) { each(c->n, [=](int i) { c->chunk[i] += c->w[i]; }); }

OFFLOAD_SAFE void copy_in_a_lambda(Chunk *c) {
  Chunk copy = *c;
  each(copy.n, [=](int i) { copy.chunk[i] += copy.w[i]; });
}

OFFLOAD_SAFE void copy_with_a_null(Chunk *c) {
  Chunk copy = *c;
  const double *w = copy.w;
  copy.w = nullptr;
#pragma omp target map(copy.chunk[0 : copy.n])
  for (int i = 0; i < copy.n; i++) copy.chunk[i] += w[i];
}

OFFLOAD_SAFE void copy_with_other_memory(Chunk *c) {
  if (c->n != 2) return;
  Chunk copy = *c;
  double own[2] = {c->w[0], c->w[1]};
  copy.w = own;
#pragma omp target map(to : copy.w[0 : 2])
  for (int i = 0; i < copy.n; i++) copy.chunk[i] += copy.w[i];
}

OFFLOAD_SAFE void with_other_memory(Chunk *c) {
  if (c->n != 2) return;
  const double *w = c->w, halves[2] = {w[0] / 2, w[1] / 2};
  c->w = halves;
  for (int half = 0; half < 2; half++) {
#pragma omp target map(to : c->w[0 : 2])
    for (int i = 0; i < c->n; i++) c->chunk[i] += c->w[i];
  }
  c->w = w;
}

OFFLOAD_SAFE void large_copy(Large *large) {
  Large copy = *large;
#pragma omp target map(to : copy.w[0 : copy.n])
  for (int i = 0; i < copy.n; i++) copy.u[i] += copy.w[i];
}
