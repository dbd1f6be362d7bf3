// Each function writes data that is thrown away unread, on the marked line.
#include <vector>

namespace {
template <class T, class Make> void generate_to(T *out, int n, Make make) {
#pragma omp target teams distribute parallel for map(to : out[0 : n])
  for (int i = 0; i < n; i++)
    out[i] = make(i); // lost write
}
} // namespace

extern "C" int generates_into_a_vector_mapped_to() {
  std::vector<long> out(20);
  generate_to(out.data(), 20, [](int i) { return i * i + 1; });
  return 0;
}

namespace {
struct Counter {
  int count = 0;
  void advance() {
#pragma omp target map(to : this[0 : 1])
    count++; // lost write
  }
};
} // namespace

extern "C" int changes_an_object_mapped_to() {
  Counter().advance();
  return 0;
}

namespace {
struct Image {
  int n;
  unsigned char *pixels;
};
#pragma omp declare mapper(Image image) map(to : image, image.pixels[0 : image.n])
} // namespace

extern "C" int writes_through_a_mapper_that_only_sends() {
  std::vector<unsigned char> pixels(32);
  Image image{32, pixels.data()};
#pragma omp target teams distribute parallel for map(tofrom : image)
  for (int i = 0; i < 32; i++)
    image.pixels[i] = 255; // lost write
  return 0;
}

extern "C" int releases_a_struct_that_it_assigned() {
  struct Point {
    double x, y, z;
  } from{1, 2, 3}, to{};
#pragma omp target enter data map(to : to)
#pragma omp target
  to = from; // lost write
#pragma omp target exit data map(release : to)
  return 0;
}
