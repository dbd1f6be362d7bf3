// Each function leaves a buffer, or uses one that is gone, on the marked line.
#include <numeric>
#include <vector>

extern "C" int maps_a_vector_with_its_old_size() {
  std::vector<int> values(20);
  int before = values.size();
  values.resize(22);
  int *data = values.data(), after = values.size();
#pragma omp target teams distribute parallel for map(data[0 : before])
  for (int i = 0; i < after; i++)
    data[i] = 1; // out-of-bounds
  return values[20] != 0 || values[21] != 0;
}

namespace {
template <class T> struct Matrix {
  T *cells;
  int rows, columns;
  T corner() {
    T got{};
#pragma omp target map(to : cells[0 : rows * columns], rows, columns) map(from : got)
    got = cells[(rows - 1) * columns + columns]; // out-of-bounds
    return got;
  }
};
} // namespace

extern "C" int counts_columns_from_one() {
  std::vector<float> cells(32);
  Matrix<float>{cells.data(), 3, 5}.corner();
  return 0;
}

extern "C" int looks_ahead_in_a_lambda() {
  short host[24] = {}, *in = host, out[16];
#pragma omp target teams distribute parallel for map(to : in[0 : 16]) map(from : out)
  for (int i = 0; i < 16; i++) {
    auto ahead = [=](int by) {
      return in[i + by]; // out-of-bounds
    };
    out[i] = ahead(2);
  }
  return 0;
}

namespace {
struct Name {
  int length;
  char *text;
};
#pragma omp declare mapper(Name n) map(n, n.text[0 : n.length])
} // namespace

extern "C" int terminates_a_string_past_its_mapper() {
  char text[] = "abcdefgh";
  Name name{5, text};
#pragma omp target map(name)
  name.text[name.length] = 0; // out-of-bounds
  return text[5] != 'f';
}

extern "C" int reads_after_delete() {
  int got = 0;
#pragma omp target map(got)
  {
    int *p = new int[4]{1, 2, 3, 4};
    for (int i = 0; i < 4; i++)
      got += p[i];
    delete[] p;
    got += p[2]; // out-of-bounds
  }
  return 0;
}

extern "C" int passes_too_long_a_range_to_an_algorithm() {
  int values[64] = {}, *p = values, sum = 0;
#pragma omp target map(to : p[0 : 50]) map(sum)
  {
    sum = std::accumulate(p, p + 50, 0);
    sum += std::accumulate(p, p + 51, 0); // out-of-bounds
  }
  return 0;
}
