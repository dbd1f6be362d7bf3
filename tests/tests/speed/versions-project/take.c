#pragma omp begin declare target
void take(double *sum, float x) { *sum += 1.0 / x; }
#pragma omp end declare target
