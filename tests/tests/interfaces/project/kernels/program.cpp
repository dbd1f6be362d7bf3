#include <iostream>
#include <stdexcept>

int main() {
  std::ios::sync_with_stdio(false);
  std::cout << "its own buffer\n";
  throw std::runtime_error("bad input");
}
