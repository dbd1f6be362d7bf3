#include <memory>
#include <offload.h>
#include <omp.h>
#include <stdexcept>

/// A square sparse matrix, row after row.
template <class T> struct Csr {
  int rows, entries;
  /// Where each row starts in `columns` and `values`, and where the last one ends.
  const int *starts OFFLOAD_LEN(rows + 1);
  const int *columns OFFLOAD_LEN(entries);
  const T *values OFFLOAD_LEN(entries);
};

/// Memory on the current device. A solver is made and dropped on one.
template <class T> class Array {
public:
  explicit Array(int n) : data(static_cast<T *>(omp_target_alloc((n + size_t{1}) * sizeof(T), omp_get_default_device()))) {
    if (!data) throw std::bad_alloc();
  }
  Array(const Array &) = delete;
  ~Array() { omp_target_free(data, omp_get_default_device()); }

  T *const data;
};

/// Conjugate gradients for `A x = b`, where `A` is symmetric and positive definite.
template <class T> class Solver {
public:
  explicit Solver(const Csr<T> &a)
      : rows(a.rows), starts(rows + 1), columns(a.entries), values(a.entries), x(rows), r(rows), p(rows), q(rows) {}

  const int rows;
  Array<int> starts, columns;
  /// `r` is the residual, `p` the direction, and `q` is `A p`.
  Array<T> values, x, r, p, q;
  /// `r . r`, which is 0 until there is a right-hand side.
  double square = 0;
};

template <class T> void solver_free(Solver<T> *solver) { delete solver; }

#define REAL template <class T> OFFLOAD_FOR(float, double)

/// Copies a matrix to the device. Each method will index by it, so its `starts` must rise from 0 to
/// `entries`, and each of its `columns` must be that of a row.
REAL OFFLOAD_UNSAFE OFFLOAD_NEW(solver_free) Solver<T> *solver_new(const Csr<T> &a) {
  if (a.rows < 1) throw std::invalid_argument("the matrix has no rows");
  auto solver = std::make_unique<Solver<T>>(a);
  int *starts = solver->starts.data, *columns = solver->columns.data;
  T *values = solver->values.data, *x = solver->x.data;
#pragma omp target teams distribute parallel for is_device_ptr(starts, columns, values, x)
  for (int row = 0; row < a.rows; row++) {
    if (row == 0) starts[0] = a.starts[0];
    starts[row + 1] = a.starts[row + 1];
    for (int k = a.starts[row]; k < a.starts[row + 1]; k++) columns[k] = a.columns[k], values[k] = a.values[k];
    x[row] = 0;
  }
  return solver.release();
}

/// Starts from `x = 0`, and returns the length of `b`.
REAL OFFLOAD_SAFE double solver_start(Solver<T> &solver, const T *b OFFLOAD_LEN(solver.rows)) {
  T *x = solver.x.data, *r = solver.r.data, *p = solver.p.data;
  const int rows = solver.rows;
  double square = 0;
#pragma omp target teams distribute parallel for is_device_ptr(x, r, p) reduction(+ : square)
  for (int i = 0; i < rows; i++) {
    x[i] = 0, r[i] = p[i] = b[i];
    square += double(b[i]) * b[i];
  }
  solver.square = square;
  return __builtin_sqrt(square);
}

/// Takes one step, and returns the length of the residual.
REAL OFFLOAD_SAFE double solver_step(Solver<T> &solver) {
  const int *starts = solver.starts.data, *columns = solver.columns.data, rows = solver.rows;
  const T *values = solver.values.data;
  T *x = solver.x.data, *r = solver.r.data, *p = solver.p.data, *q = solver.q.data;
  if (solver.square == 0) return 0;

  double curvature = 0, square = 0;
#pragma omp target teams distribute parallel for is_device_ptr(starts, columns, values, p, q) reduction(+ : curvature)
  for (int row = 0; row < rows; row++) {
    T sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * p[columns[k]];
    q[row] = sum;
    curvature += double(p[row]) * sum;
  }
  if (!(curvature > 0)) throw std::domain_error("the matrix is not positive definite");

  const T along = solver.square / curvature;
#pragma omp target teams distribute parallel for is_device_ptr(x, r, p, q) reduction(+ : square)
  for (int i = 0; i < rows; i++) {
    x[i] += along * p[i], r[i] -= along * q[i];
    square += double(r[i]) * r[i];
  }
  const T kept = square / solver.square;
#pragma omp target teams distribute parallel for is_device_ptr(r, p)
  for (int i = 0; i < rows; i++) p[i] = r[i] + kept * p[i];
  solver.square = square;
  return __builtin_sqrt(square);
}

/// The solution so far.
REAL OFFLOAD_SAFE void solver_solution(const Solver<T> &solver, T *out OFFLOAD_LEN(solver.rows)) {
  const T *x = solver.x.data;
  const int rows = solver.rows;
#pragma omp target teams distribute parallel for is_device_ptr(x) map(from : out[0 : rows])
  for (int i = 0; i < rows; i++) out[i] = x[i];
}
