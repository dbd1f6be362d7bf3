void imported_add(int n, const float *a, float *b) {
#pragma omp target teams distribute parallel for map(to : a[0 : n]) map(b[0 : n])
  for (int i = 0; i < n; i++) b[i] += a[i];
}
