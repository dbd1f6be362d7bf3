// Data that moves between host and device in time. Each function returns 0 if right.
#include <omp.h>

#pragma omp declare target
int running_offset = 1, *lookup_table;
#pragma omp end declare target
int linked_table[4];
#pragma omp declare target link(linked_table)

int keeps_globals_up_to_date(void) {
  int host[4] = {1, 2, 3, 4};
  running_offset = 10;
  lookup_table = host;
  linked_table[1] = 100;
#pragma omp target update to(running_offset)
#pragma omp target map(to : lookup_table[0 : 4], linked_table)
  running_offset += lookup_table[3] + linked_table[1];
#pragma omp target update from(running_offset)
  return running_offset != 114;
}

struct row {
  int n, *cells;
};

int attaches_pointers(void) {
  int cells[2][3] = {{1, 2, 3}, {4, 5, 6}};
  struct row rows[2] = {{3, cells[0]}, {3, cells[1]}};
#pragma omp target enter data map(to : rows)
  for (int r = 0; r < 2; r++) {
#pragma omp target enter data map(to : rows[r].cells[0 : 3])
  }
#pragma omp target teams distribute
  for (int r = 0; r < 2; r++)
    rows[r].cells[rows[r].n - 1] += rows[r].cells[0];
  for (int r = 0; r < 2; r++) {
#pragma omp target exit data map(from : rows[r].cells[0 : 3])
  }
#pragma omp target exit data map(release : rows)
  return cells[1][2] != 10 || rows[1].cells != cells[1];
}

int maps_part_of_a_struct(void) {
  struct {
    int before[8], in, between[8], out, after[8];
  } s = {.in = 4, .between = {9}};
#pragma omp target map(to : s.in) map(from : s.out)
  s.out = s.in * 2;
  return s.out != 8 || s.between[0] != 9;
}

int copies_with_the_device_routines(void) {
  int device = omp_get_default_device(), initial = omp_get_initial_device();
  int host[4] = {1, 2, 3, 4}, *p = host, *buffer = omp_target_alloc(sizeof host, device);
  omp_target_memcpy(buffer, host, sizeof host, 0, 0, device, initial);
  omp_target_associate_ptr(host, buffer, sizeof host, 0, device);
#pragma omp target
  host[0] += host[3];
  host[1] = 20;
#pragma omp target data use_device_ptr(p)
  {
    omp_target_memcpy(p, host, sizeof *p, sizeof *p, sizeof *p, device, initial);
#pragma omp target is_device_ptr(p)
    p[2] = p[0] + p[1];
  }
  omp_target_disassociate_ptr(host, device);
  omp_target_memcpy(host, buffer, sizeof host, 0, 0, initial, device);
  omp_target_free(buffer, device);
  return host[0] != 5 || host[2] != 25;
}

int changes_on_the_host_what_the_device_does_not_read(void) {
  int data[4] = {1, 2, 3, 4}, got = 0;
#pragma omp target data map(to : data)
  {
    data[0] = data[1] = data[2] = 50;
#pragma omp target update to(data[1 : 1])
#pragma omp target map(from : got)
    {
      data[2] = 7;
      got = data[1] + data[2] + data[3];
    }
  }
  return got != 61;
}

int swaps_two_buffers(void) {
  int a[64], b[64], *from = a, *to = b;
  for (int i = 0; i < 64; i++)
    a[i] = i;
#pragma omp target data map(a) map(alloc : b)
  for (int step = 0; step < 4; step++) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 64; i++)
      to[i] = from[(i + 1) % 64];
    int *old = from;
    from = to;
    to = old;
  }
  return a[0] != 4 || a[63] != 3;
}

int chains_regions_with_depend(void) {
  int data[32];
#pragma omp target enter data map(alloc : data) nowait depend(out : data)
#pragma omp target teams distribute parallel for nowait depend(inout : data)
  for (int i = 0; i < 32; i++)
    data[i] = i;
#pragma omp target nowait depend(inout : data)
  data[0] = data[31];
#pragma omp target exit data map(from : data) nowait depend(inout : data)
#pragma omp taskwait
  return data[0] != 31;
}

int launches_from_host_threads(void) {
  int in[16] = {[15] = 5}, out[4][16];
#pragma omp target data map(to : in)
#pragma omp parallel for num_threads(4)
  for (int row = 0; row < 4; row++) {
    int *mine = out[row];
#pragma omp target teams distribute parallel for map(to : in) map(from : mine[0 : 16])
    for (int i = 0; i < 16; i++)
      mine[i] = in[i] + row;
  }
  return out[0][15] != 5 || out[3][15] != 8;
}

int resets_a_sum_and_updates_it(void) {
  double error = 0;
#pragma omp target data map(error)
  for (int step = 0; step < 3; step++) {
    error = 0;
#pragma omp target update to(error)
#pragma omp target teams distribute parallel for reduction(+ : error)
    for (int i = 0; i < 100; i++)
      error += 1;
#pragma omp target update from(error)
  }
  return error != 100;
}
