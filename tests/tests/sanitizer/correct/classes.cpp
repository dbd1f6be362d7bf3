// Classes, lambdas and the standard library. Each function returns 0 if right.
#include <algorithm>
#include <array>
#include <complex>
#include <tuple>
#include <vector>

namespace {
struct Span {
  int n;
  double *data;
  void scale(double by) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
      data[i] *= by;
  }
};
#pragma omp declare mapper(Span s) map(s, s.data[0 : s.n])

template <class Body> void for_each_index(int n, Body body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++)
    body(i);
}

#pragma omp declare target
struct Squares {
  int of[8];
  Squares() {
    for (int i = 0; i < 8; i++)
      of[i] = i * i;
  }
} squares;
#pragma omp end declare target

struct Empty {};
} // namespace

extern "C" int maps_an_object_with_a_mapper() {
  std::vector<double> values(20, 1);
  Span span{20, values.data()};
#pragma omp target data map(span)
  {
    span.scale(2);
    span.scale(3);
  }
  return values[19] != 6 || span.data != values.data();
}

extern "C" int captures_in_lambdas() {
  std::vector<int> values(30);
  int *data = values.data(), step = 3;
#pragma omp target data map(from : data[0 : 30]) map(to : step)
  {
    for_each_index(30, [=](int i) { data[i] = i * step; });
    for_each_index(30, [data, &step](int i) { data[i] += step; });
  }
  return values[29] != 90;
}

extern "C" int reads_a_constructed_global() {
  int got = 0;
#pragma omp target map(from : got)
  got = squares.of[7];
  return got != 49;
}

extern "C" int sorts_an_array_in_each_thread() {
  std::array<std::array<int, 6>, 10> rows;
#pragma omp target teams distribute parallel for map(from : rows)
  for (int r = 0; r < 10; r++) {
    std::array<int, 6> row{5, r, 9, 1, 7, 3};
    for (auto at = row.begin(); at != row.end(); ++at)
      std::iter_swap(at, std::min_element(at, row.end()));
    std::copy(row.begin(), row.end(), rows[r].begin());
  }
  return rows[4] != std::array<int, 6>{1, 3, 4, 5, 7, 9};
}

extern "C" int deletes_what_an_earlier_region_made() {
  int *rows[8], sum = 0;
#pragma omp target data map(alloc : rows)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 8; i++)
      rows[i] = new int[2]{i, 1};
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 7; i >= 0; i--) {
      sum += rows[i][0] + rows[i][1];
      delete[] rows[i];
    }
  }
  return sum != 36;
}

extern "C" int fills_aligned_and_empty_members() {
  struct alignas(64) Slot {
    Empty tag;
    int value;
  } slots[4];
#pragma omp target teams distribute parallel for map(from : slots)
  for (int i = 0; i < 4; i++)
    slots[i].value = i;
  return slots[3].value != 3;
}

using Complex = std::complex<double>;
#pragma omp declare reduction(+ : Complex : omp_out += omp_in)

extern "C" int reduces_complex_numbers() {
  Complex sum;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 100; i++)
    sum += Complex(i, 1) * Complex(0, 1);
  return sum != Complex(-100, 4950);
}

namespace {
struct Numbered {
  int number;
};
struct Weighed {
  double weight;
};
struct Item : Numbered, Weighed {};

int square(int i) {
  static const auto table = [i] { return std::array<int, 4>{i - i, 1, 4, 9}; }();
  return table[i % 4];
}
} // namespace

extern "C" int leaves_the_padding_between_bases() {
  Item items[4], single;
  std::tuple<double, int> pairs[4];
#pragma clang diagnostic ignored "-Wopenmp-mapping"
#pragma omp target map(from : items, single, pairs)
  for (int i = 0; i < 4; i++) {
    single.number = items[i].number = i;
    single.weight = items[i].weight = 2;
    pairs[i] = {1.0, i};
  }
  return items[3].number != 3 || std::get<1>(pairs[2]) != 2;
}

extern "C" int shares_a_functions_static_variable() {
  int squares[100];
#pragma omp target teams distribute parallel for map(from : squares)
  for (int i = 0; i < 100; i++)
    squares[i] = square(i);
  return squares[99] != 9;
}
