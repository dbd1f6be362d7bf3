// A static object that runs a region when it is first needed, and another as the program ends.
#include <cstdlib>
#include <omp.h>

static int on_device() {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  return !on_host;
}

struct Resource {
  int was_made_on_device = on_device();
  ~Resource() {
    if (!on_device())
      std::_Exit(1);
  }
};

extern "C" int run_case() {
  static Resource resource;
  return !resource.was_made_on_device;
}
