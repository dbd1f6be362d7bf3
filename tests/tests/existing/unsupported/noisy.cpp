static float root(float x) {
  if (x < 0) throw x;
  return x / 2;
}

#define LOOP(i) _Pragma("omp target teams distribute parallel for simd map(x[0 : n])") for (int i = 0; i < n; i++)

extern "C" void halve(int n, float *x) {
  LOOP(i) x[i] = root(x[i]);
  LOOP(i) x[i] = root(x[i] + 1);
}
