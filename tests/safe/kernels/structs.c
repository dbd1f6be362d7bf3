// Structs of pointers, with every kind of clause and with none.
#include <offload.h>
#include <omp.h>

/// A sparse matrix.
struct csr { int rows, entries; const int *starts OFFLOAD_LEN(rows + 1); const double *values OFFLOAD_LEN(entries); };

#define ADD_UP(matrix)                                                                             \
  for (int k = (matrix).starts[0]; k < (matrix).starts[(matrix).rows] && k < (matrix).entries; k++) \
    total += k < 0 || omp_is_initial_device() ? 0 : (matrix).values[k];

OFFLOAD_SAFE double sum(const struct csr *matrix) {
  double total = 0;
#pragma omp target map(total)
  ADD_UP(*matrix)
  return total;
}

OFFLOAD_SAFE double sum_with_clauses(const struct csr *m) {
  double total = 0;
#pragma omp target map(total) map(to : m[0 : 1], m->starts[0 : m->rows + 1], m->values[0 : m->entries])
  ADD_UP(*m)
  return total;
}

OFFLOAD_SAFE double sum_with_one_clause(const struct csr *m) {
  double total = 0;
#pragma omp target data map(to : m->values[0 : m->entries])
#pragma omp target map(total)
  ADD_UP(*m)
  return total;
}

OFFLOAD_SAFE double sum_by_value(struct csr m) {
  double total = 0;
#pragma omp target map(total)
  ADD_UP(m)
  return total;
}

OFFLOAD_SAFE double sum_by_value_with_one_clause(struct csr m) {
  double total = 0;
#pragma omp target data map(to : m.values[0 : m.entries])
#pragma omp target map(total)
  ADD_UP(m)
  return total;
}

OFFLOAD_SAFE double sum_of_a_private_copy(struct csr m) {
  double total = 0;
#pragma omp target map(total) firstprivate(m)
  ADD_UP(m)
  return total;
}

OFFLOAD_SAFE double sum_in_a_callee(const struct csr *m) {
  struct csr copy = *m;
  return sum(&copy) + sum_by_value(copy) - sum(m);
}

OFFLOAD_SAFE double sum_from_a_team(struct csr m) {
  double sums[2] = {0, 0};
#pragma omp parallel for num_threads(2) ordered schedule(static, 1)
  for (int i = 0; i < 2; i++) {
#pragma omp ordered
    sums[i] = sum(&m);
  }
  return (sums[0] + sums[1]) / 2;
}

/// The host reads `starts`, and so only `values` can be device memory.
OFFLOAD_SAFE double last_row(const struct csr *m) {
  int first = m->rows ? m->starts[m->rows - 1] : 0;
  double total = 0;
#pragma omp target map(total)
  for (int k = first; k >= 0 && k < m->starts[m->rows] && k < m->entries; k++) total += m->values[k];
  return total;
}

OFFLOAD_SAFE void overrun(const struct csr *m, int more) {
#pragma omp target map(to : m->values[0 : m->entries + more])
  ;
}

typedef struct {
  int n;
  float *now OFFLOAD_LEN(n), *next OFFLOAD_LEN(n);
  unsigned is_started : 1;
  long steps;
  float peak;
} field_t;

/// The host counts the steps, and the device finds the peak.
OFFLOAD_SAFE void advance(field_t *field, int steps) {
  for (int step = 0; step < steps; step++) {
    field->steps++, field->is_started = 1;
#pragma omp target
    for (int i = 0; i < field->n; i++) {
      field->next[i] = field->now[i] + field->steps;
      if (field->next[i] > field->peak) field->peak = field->next[i];
    }
    float *old = field->now;
    field->now = field->next, field->next = old;
  }
}

/// It updates the struct itself, which must not give either side the other's pointers.
OFFLOAD_SAFE void fill(field_t *field) {
#pragma omp target data map(field[0 : 1]) map(from : field->now[0 : field->n])
  {
    field->peak = 7;
#pragma omp target update to(field[0 : 1])
#pragma omp target map(always, tofrom : field[0 : 1])
    for (int i = 0; i < field->n; i++) field->now[i] = field->peak, field->steps++;
#pragma omp target update from(field[0 : 1])
  }
}

struct problem {
  const char *name OFFLOAD_STR;
  struct csr inside;
  const struct csr *outside;
  double *sums OFFLOAD_LEN(inside.rows + outside->rows);
};

static void row_sums(const struct csr *m, double *sums) {
#pragma omp target
  for (int row = 0; row < m->rows; row++) {
    sums[row] = 0;
    for (int k = m->starts[row]; k >= 0 && k < m->starts[row + 1] && k < m->entries; k++) sums[row] += m->values[k];
  }
}

OFFLOAD_SAFE double nested(const struct problem *p) {
  double total = 0;
  row_sums(&p->inside, p->sums);
#pragma omp target map(total)
  {
    ADD_UP(*p->outside)
    for (int row = 0; row < p->outside->rows; row++) p->sums[p->inside.rows + row] = p->name[0];
  }
  return total;
}

OFFLOAD_SAFE double nested_by_value(struct problem p) { return sum(&p.inside) + nested(&p); }

/// Its extents are in the struct.
OFFLOAD_SAFE void row_lengths(const struct csr *m, int *lengths) {
#pragma omp target map(from : lengths[0 : m->rows])
  for (int row = 0; row < m->rows; row++) lengths[row] = m->starts[row + 1] - m->starts[row];
}

// As if from a header that must not be edited.
typedef struct samples_s { long count; const float *data; } samples;
OFFLOAD_FIELDS(samples) { const float *data OFFLOAD_LEN(count); };

OFFLOAD_SAFE float last_sample(samples all) {
  const float *data = all.data;
  float last = 0;
#pragma omp target map(last) map(to : data[0 : all.count])
  if (all.count) last = data[all.count - 1];
  return last;
}

// Pointers that the host only tests or hands on.

OFFLOAD_SAFE void negate(OFFLOAD_INFER int n, int *a) {
  if (!a || a == (int *)0) return;
#pragma omp target map(a[0 : n])
  for (int i = 0; i < n; i++) a[i] = -a[i];
}

static void negate_on_device(int n, int *a) {
#pragma omp target is_device_ptr(a)
  for (int i = 0; i < n; i++) a[i] = -a[i];
}

static void negate_maybe_on_host(int n, int *a) {
#pragma omp target map(a[0 : n]) if (n > 9)
  for (int i = 0; i < n; i++) a[i] = -a[i];
}

OFFLOAD_SAFE void negate_in_a_callee(OFFLOAD_INFER int n, int *a OFFLOAD_LEN(n)) { negate(n, a); }

OFFLOAD_SAFE void negate_by_address(OFFLOAD_INFER int n, int *a OFFLOAD_LEN(n)) { negate_on_device(n, a); }

OFFLOAD_SAFE void negate_somewhere(OFFLOAD_INFER int n, int *a OFFLOAD_LEN(n)) { negate_maybe_on_host(n, a); }

OFFLOAD_SAFE void square(const double *x, double *result) {
#pragma omp target map(to : x[0 : 1]) map(from : result[0 : 1])
  *result = *x * *x;
}

static int first_on_device(const int *a) {
  int first;
#pragma omp target is_device_ptr(a) map(from : first)
  first = a[0];
  return first;
}

/// One callee maps it, and another takes it for a device address.
OFFLOAD_SAFE int negate_and_peek(int a[2]) {
  negate(2, a);
  return first_on_device(a);
}
