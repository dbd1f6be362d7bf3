// Each way for a variable or a function to reach the device.
#include <omp.h>

int linked[4] = {1, 2, 3, 4};
static int linked_static[2] = {10, 20};
#pragma omp declare target link(linked, linked_static)

#pragma omp begin declare target
int counter = 100;
static const int weights[2] = {5, 7};
int on_device(void) { return 1; }
#pragma omp declare variant(on_device) match(device = {kind(nohost)})
int side(void) { return 0; }
#pragma omp end declare target

// Not declared: it is for the device because a region calls it.
static int implicit(int x) { return x * weights[1]; }

int run_case(void) {
  int sum = 0, device_side = 0, ran_on_host = 0;
  linked[3] = 40;
#pragma omp target map(tofrom : linked) map(to : linked_static) map(from : sum, device_side)
  {
    sum = implicit(linked[3] + linked_static[1]);
    linked[0] = -1;
    counter++;
    device_side = side();
  }
  int stale = counter;
#pragma omp target update from(counter)
  // The one way for a region to run on the host.
#pragma omp target if (sum < 0) map(from : ran_on_host)
  ran_on_host = omp_is_initial_device();
  return sum != 420 || linked[0] != -1 || stale != 100 || counter != 101 || device_side != 1 ||
         side() != 0 || !ran_on_host;
}
