#pragma omp declare target
float curve(float x) { return x * x * (3 - 2 * x); }
#pragma omp end declare target
