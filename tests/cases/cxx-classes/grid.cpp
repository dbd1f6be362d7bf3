// Regions in members and templates, with lambdas, in a file that also throws on the host.
#include <algorithm>
#include <complex>
#include <stdexcept>
#include <string>
#include <vector>

#pragma omp begin declare target
inline int bias = 3;
#pragma omp end declare target

namespace {
template <class Body> void for_each_index(int count, Body body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++)
    body(i);
}

struct Base {
  virtual ~Base() = default;
  virtual int peak() = 0;
};

struct Grid : Base {
  int cells[16] = {};
  int peak() override {
    int highest = 0;
#pragma omp target teams distribute parallel for map(to : cells) reduction(max : highest)
    for (int i = 0; i < 16; i++)
      highest = std::max(highest, cells[i] + bias);
    return highest;
  }
};
} // namespace

extern "C" int run_case() {
  std::vector<double> norms(8);
  double *out = norms.data();
#pragma omp target data map(from : out[0 : 8])
  for_each_index(8, [=](int i) { out[i] = std::norm(std::complex<double>(i, 1) * std::complex<double>(0, 2)); });

  Grid grid;
  grid.cells[5] = 39;
  try {
    throw std::runtime_error(std::to_string(static_cast<Base &>(grid).peak()));
  } catch (const std::exception &error) {
    return error.what() != std::string("42") || norms[3] != 40;
  }
}
