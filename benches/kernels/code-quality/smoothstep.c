#pragma omp begin declare target
double smoothstep(double x) { return x * x * (3 - 2 * x); }
#pragma omp end declare target
