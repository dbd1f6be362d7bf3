// Functions whose bodies the marked ones cannot see.

void fill_elsewhere(int *a, int k) {
#pragma omp target map(a[0 : k])
  for (int i = 0; i < k; i++)
    a[i] = 5;
}

void scribble_on_host(const int *a) { *(int *)a = -1; }

#pragma omp begin declare target
void scribble_elsewhere(const int *a) { *(int *)a = -1; }
#pragma omp end declare target

void count_in_chunks(int n, int chunk, int *a) {
#pragma omp target teams distribute parallel for map(a[0 : n]) num_teams(2) dist_schedule(static, chunk)
  for (int i = 0; i < n; i++)
    a[i]++;
#pragma omp target parallel for simd map(a[0 : n]) schedule(simd : static, chunk)
  for (int i = 0; i < n; i++)
    a[i]++;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop grainsize(chunk)
  for (int i = 0; i < n; i++)
    a[i]++;
}
