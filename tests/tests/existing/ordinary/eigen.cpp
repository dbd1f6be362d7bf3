#include <Eigen/Core>

// Where `position` lies depends on the vectors that Eigen may use, which differ between the sides.
struct Body {
  char kind;
  Eigen::Vector4d position;
};

extern "C" int eigen(int five) {
  Body body{'b', {1, 2, 3, 4}}, *on_device = &body;
  double length = 0;
#pragma omp target map(to : on_device[0 : 1]) map(from : length)
  length = (five * Eigen::Matrix4d::Identity() * on_device->position).cwiseMax(10).squaredNorm();
  return length != 825;
}
