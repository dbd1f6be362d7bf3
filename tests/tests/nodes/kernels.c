#include <offload.h>
#include <omp.h>
#include <stdio.h>

// 'G' on a GPU, 'c' on a host-offload device, 'h' on the host.
#pragma omp begin declare target
static char kind(void) {
#ifdef __NVPTX__
  return 'G';
#else
  return omp_is_initial_device() ? 'h' : 'c';
#endif
}
#pragma omp end declare target

char kind_of(int device) {
  char found = '?';
#pragma omp target device(device) map(from : found)
  found = kind();
  return found;
}

static char kind_of_default(void) {
  char found = '?';
#pragma omp target map(from : found)
  found = kind();
  return found;
}

// The usual way to spread work over a node's devices.
void round_robin(void) {
  printf("%d devices, host %d:", omp_get_num_devices(), omp_get_initial_device());
  for (int rank = 0; rank < 4; rank++)
    printf(" %c", kind_of(rank % omp_get_num_devices()));
  printf(", then %c\n", kind_of(omp_get_initial_device()));
  fflush(stdout);
}

#define REQUIRE(condition) if (!(condition)) return __LINE__

// 0 if every routine agrees on the numbers, or else the line of the first that does not.
int routines_agree(void) {
  const int count = omp_get_num_devices(), host = omp_get_initial_device();
  const int home = omp_get_default_device();
  const char home_kind = kind_of_default();
  REQUIRE(host == count && omp_get_device_num() == host && home < count);

  // A value goes through every device, and each adds one.
  int value = 40, *last = &value;
  for (int device = 0, from = host; device < count; from = device++) {
    int *here = omp_target_alloc(sizeof value, device), number = device, inherited = 0;
    REQUIRE(omp_target_memcpy(here, last, sizeof value, 0, 0, device, from) == 0);
    if (from != host) omp_target_free(last, from);
    last = here;
    omp_set_default_device(device);
#pragma omp target is_device_ptr(here) map(number)
    {
      ++*here;
      if (kind() == 'G') number = omp_get_device_num();
    }
    REQUIRE(number == device && omp_get_default_device() == device);
#pragma omp parallel num_threads(2) reduction(+ : inherited)
    inherited = omp_get_default_device() == device && omp_get_num_devices() == count && kind_of_default() == home_kind;
    REQUIRE(inherited == 2);
#pragma omp target data map(value)
    for (int other = 0; other < count; other++)
      number += omp_target_is_present(&value, other) != (other == device);
    REQUIRE(number == device);
  }
  int pair[2] = {-1, -1};
  const size_t one = 1, zero = 0, two = 2;
  REQUIRE(omp_target_memcpy_rect(pair, last, sizeof value, 1, &one, &one, &zero, &two, &one, host, count - 1) == 0);
  REQUIRE(omp_target_memcpy_async(pair, last, sizeof value, 0, 0, host, count - 1, 0, 0) == 0);
#pragma omp taskwait
  REQUIRE(pair[0] == 40 + count && pair[1] == pair[0]);
  REQUIRE(omp_get_mapped_ptr(&value, host) == &value);

  omp_set_default_device(host);
  REQUIRE(kind_of_default() == 'h' && omp_get_num_devices() == count);
  omp_set_default_device(home);
  REQUIRE(kind_of_default() == home_kind);
  return 0;
}

// 1 if `map(to)` gave the region a copy.
int copies(void) {
  int cell[1] = {1};
#pragma omp target map(to : cell)
  cell[0] = 0;
  return cell[0];
}

int tasks_in_a_team(void) {
  int cells[8] = {0}, sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int i = 0; i < 8; i++) {
#pragma omp target enter data map(to : cells[i : 1]) nowait depend(out : cells[i])
#pragma omp target map(cells[i : 1]) nowait depend(inout : cells[i])
    cells[i] = i;
#pragma omp target exit data map(from : cells[i : 1]) nowait depend(in : cells[i])
  }
  for (int i = 0; i < 8; i++)
    sum += cells[i];
  return sum;
}

int copy_status(void) {
  int value = 0, device = omp_get_default_device(), *there = omp_target_alloc(sizeof value, device);
  return omp_target_memcpy(&value, there, sizeof value, 0, 0, omp_get_initial_device(), device);
}

void until_done(void) {
  for (int done = 0; !done;) {
#pragma omp target map(done)
    done = 1;
  }
}

OFFLOAD_SAFE void twice(OFFLOAD_INFER long n, const int *in, int *out) {
#pragma omp target teams distribute parallel for map(to : in[0 : n]) map(from : out[0 : n])
  for (long i = 0; i < n; i++)
    out[i] = 2 * in[i];
}

OFFLOAD_SAFE long total(OFFLOAD_INFER long n, const int *in) {
  long sum = 0;
#pragma omp target data map(to : in[0 : n])
#pragma omp target teams distribute parallel for map(to : in[0 : n]) reduction(+ : sum)
  for (long i = 0; i < n; i++)
    sum += in[i];
  return sum;
}
