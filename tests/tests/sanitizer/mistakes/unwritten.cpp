// Each function copies memory that nothing has written back to the host, at the marked construct.
#include <vector>

namespace {
template <class Keep> void select(int *out, int n, Keep keep) {
#pragma omp target teams distribute parallel for map(from : out[0 : n]) // unwritten
  for (int i = 0; i < n; i++)
    if (keep(i))
      out[i] = i;
}
} // namespace

extern "C" int fills_only_what_a_lambda_keeps() {
  std::vector<int> out(30, -1);
  select(out.data(), 30, [](int i) { return i < 20; });
  return 0;
}

namespace {
struct Triangle {
  double cells[4][4];
  void fill() {
#pragma omp target teams distribute map(from : cells) // unwritten
    for (int row = 0; row < 4; row++)
      for (int column = 0; column <= row; column++)
        cells[row][column] = 1;
  }
};
} // namespace

extern "C" int fills_half_of_a_member_array() {
  Triangle().fill();
  return 0;
}

namespace {
struct Output {
  float *data;
  explicit Output(float *host) : data(host) {
#pragma omp target enter data map(alloc : host[0 : 16])
  }
  ~Output() {
#pragma omp target exit data map(from : data[0 : 16]) // unwritten
  }
};
} // namespace

extern "C" int copies_back_in_a_destructor_with_no_region() {
  std::vector<float> host(16);
  Output output(host.data());
  return 0;
}

// The struct has no padding: the gap is a member.
extern "C" int forgets_one_member_of_a_result() {
  struct {
    double least, most, mean;
  } result{};
#pragma omp target map(from : result) // unwritten
  {
    result.least = 1;
    result.mean = 2;
  }
  return 0;
}
