#include "check.h"
#include <algorithm>
#include <array>
#include <complex>
#include <numbers>
#include <optional>
#include <vector>

struct Mesh {
  static constexpr int most_faces = 4;
  static constexpr std::array<short, 3> corners{3, 4, 8};
};
template <class T> inline constexpr T floor_of = T(6);

CHECKS(constants) {
  EXPECT(std::min(five, Mesh::most_faces) == 4 && std::max(five, floor_of<int>) == 6);
  EXPECT(std::min(1.0 * five, std::numbers::pi) == 3.141592653589793 && Mesh::corners[five - 3] == 8);
  return line;
}

CHECKS(complex_numbers) {
  std::complex<double> z(3, five - 1);
  EXPECT(std::abs(z) == 5 && z * std::conj(z) == 25.0 && std::abs(std::sqrt(z) - std::complex(2.0, 1.0)) < 1e-15);
  return line;
}

CHECKS(containers) {
  std::vector<int> numbers;
  for (int i = 0; i < five; i++) numbers.push_back(i * 7 % 5);
  std::sort(numbers.begin(), numbers.end());
  EXPECT(numbers.at(five - 1) == 4 && std::optional(numbers[1]).value() == 1);
  return line;
}

CHECKS(throws) { return line + std::array<int, 2>{}.at(five); }
CHECKS(asserts) { return line + std::array<int, 2>{}[five]; }
