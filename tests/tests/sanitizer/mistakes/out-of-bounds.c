// Each function leaves a buffer, or uses one that is gone, on the marked line.
#include <omp.h>
#include <string.h>

int reads_one_past_a_section(void) {
  int host[64] = {0}, *p = host, sum = 0, n = 30;
#pragma omp target teams distribute parallel for map(to : p[0 : n]) reduction(+ : sum)
  for (int i = 0; i <= n; i++)
    sum += p[i]; // out-of-bounds
  return 0;
}

int writes_one_past_a_section(void) {
  char host[32] = {0}, *p = host;
#pragma omp target teams distribute parallel for map(p[0 : 13])
  for (int i = 0; i < 14; i++)
    p[i] = 'x'; // out-of-bounds
  return host[13] != 0;
}

int reads_at_a_negative_index(void) {
  double host[20] = {0}, *in = host + 4, out[16];
#pragma omp target teams distribute parallel for map(to : in[0 : 16]) map(from : out)
  for (int i = 0; i < 16; i++)
    out[i] = in[i - 1]; // out-of-bounds
  return 0;
}

int writes_below_a_lower_bound(void) {
  int host[32] = {0};
#pragma omp target teams distribute parallel for map(host[8 : 16])
  for (int i = 7; i < 24; i++)
    host[i] = i; // out-of-bounds
  return host[7] != 0;
}

int allocates_bytes_for_elements(void) {
  int device = omp_get_default_device(), n = 16;
  int *p = omp_target_alloc(n, device);
#pragma omp target is_device_ptr(p)
  p[n / 2] = 1; // out-of-bounds
  omp_target_free(p, device);
  return 0;
}

int reads_after_target_free(void) {
  int device = omp_get_default_device(), got = 5;
  int *p = omp_target_alloc(sizeof *p, device);
  omp_target_memcpy(p, &got, sizeof got, 0, 0, device, omp_get_initial_device());
  omp_target_free(p, device);
#pragma omp target is_device_ptr(p) map(from : got)
  got = *p; // out-of-bounds
  return 0;
}

int keeps_a_device_pointer_after_exit_data(void) {
  int host[8] = {0}, *p = host, *kept = NULL, got = 0;
#pragma omp target enter data map(to : p[0 : 8])
#pragma omp target data use_device_ptr(p)
  kept = p;
#pragma omp target exit data map(delete : p[0 : 8])
#pragma omp target is_device_ptr(kept) map(from : got)
  got = kept[1]; // out-of-bounds
  return 0;
}

int sets_too_many_bytes(void) {
  char host[48] = {0}, *p = host;
  int n = 24;
#pragma omp target map(p[0 : 20])
  memset(p, 1, n); // out-of-bounds
  return host[20] != 0;
}

int overflows_a_local_array(void) {
  int n = 9, sum = 0;
#pragma omp target map(sum)
  {
    int local[8] = {0};
    for (int i = 0; i < n; i++)
      local[i] = i; // out-of-bounds
    for (int i = 0; i < n - 1; i++)
      sum += local[i];
  }
  return 0;
}

#pragma omp declare target
static int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
#pragma omp end declare target

int reads_past_a_global(void) {
  int month = 12, got = 0;
#pragma omp target map(from : got)
  got = days[month]; // out-of-bounds
  return 0;
}

int uploads_far_more_than_it_allocated(void) {
  static char text[1 << 20];
  int device = omp_get_default_device();
  memset(text, 'x', sizeof text);
  char *small = omp_target_alloc(1024, device);
  omp_target_memcpy(small, text, sizeof text, 0, 0, device, omp_get_initial_device()); // out-of-bounds
  omp_target_free(small, device);
  return 0;
}

int writes_to_a_literal(void) {
#pragma omp target
  {
    char *volatile text = "abc";
    text[0] = 'x'; // out-of-bounds
  }
  return 0;
}

void *malloc(size_t), *realloc(void *, size_t), free(void *);

int resizes_what_it_has_freed(void) {
#pragma omp target
  {
    void *volatile block = malloc(100);
    free(block);
    block = realloc(block, 200); // out-of-bounds
  }
  return 0;
}

int frees_a_mapping(void) {
  int values[4] = {0}, *volatile p = values;
#pragma omp target map(p[0 : 4])
  free(p); // out-of-bounds
  return 0;
}
