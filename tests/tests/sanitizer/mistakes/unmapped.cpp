// Each function has a region touch host memory once, on the marked line.
#include <vector>

extern "C" int forgets_to_map_a_vectors_data() {
  std::vector<double> values(50, 1);
  double *data = values.data(), sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 50; i++)
    sum += data[i]; // unmapped
  return 0;
}

namespace {
template <class T> struct View {
  T *data;
  T at(int i) const {
    return data[i]; // unmapped
  }
};
} // namespace

extern "C" int maps_a_view_but_not_what_it_shows() {
  long host[6] = {1, 2, 3}, got = 0;
  View<long> view{host};
#pragma omp target map(to : view) map(from : got)
  got = view.at(2);
  return 0;
}

namespace {
struct Canvas {
  int *pixels;
  void fill(int n) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
      pixels[i] = 7; // unmapped
  }
};
} // namespace

extern "C" int writes_through_a_member_pointer() {
  std::vector<int> pixels(40);
  Canvas{pixels.data()}.fill(32);
  return pixels[32] != 0;
}

extern "C" int follows_a_reference_member() {
  int limit = 9, got = 0;
  struct {
    int &limit;
  } options{limit};
#pragma omp target map(to : options) map(from : got)
  got = options.limit; // unmapped
  return 0;
}

namespace {
struct Points {
  int n;
  float *x, *y;
};
#pragma omp declare mapper(Points p) map(to : p, p.x[0 : p.n])
} // namespace

extern "C" int leaves_a_member_out_of_a_mapper() {
  std::vector<float> x(8, 1), y(8, 2);
  Points points{8, x.data(), y.data()};
  float sum = 0;
#pragma omp target map(to : points) map(sum)
  {
    sum += points.x[3];
    sum += points.y[3]; // unmapped
  }
  return 0;
}
