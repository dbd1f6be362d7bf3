// The same kernels, written by hand in CUDA.
#include "stream.h"
#include <cstdio>
#include <cstdlib>

namespace {

constexpr unsigned BLOCK = 256, WARP = 32, DOT_BLOCKS_PER_MULTIPROCESSOR = 8;
double *a, *b, *c, *total;
size_t n;
unsigned grid, dot_grid;

void check(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
  exit(1);
}

void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

__device__ size_t element() { return size_t(blockIdx.x) * BLOCK + threadIdx.x; }

__global__ void fill_kernel(double *to, double value, size_t n) {
  if (size_t i = element(); i < n)
    to[i] = value;
}

__global__ void copy_kernel(double *__restrict__ c, const double *__restrict__ a, size_t n) {
  if (size_t i = element(); i < n)
    c[i] = a[i];
}

__global__ void mul_kernel(double *__restrict__ b, const double *__restrict__ c, size_t n) {
  if (size_t i = element(); i < n)
    b[i] = SCALAR * c[i];
}

__global__ void add_kernel(double *__restrict__ c, const double *__restrict__ a,
                           const double *__restrict__ b, size_t n) {
  if (size_t i = element(); i < n)
    c[i] = a[i] + b[i];
}

__global__ void triad_kernel(double *__restrict__ a, const double *__restrict__ b,
                             const double *__restrict__ c, size_t n) {
  if (size_t i = element(); i < n)
    a[i] = b[i] + SCALAR * c[i];
}

__global__ void dot_kernel(double *total, const double *__restrict__ a,
                           const double *__restrict__ b, size_t n) {
  double sum = 0;
  for (size_t i = element(); i < n; i += size_t(gridDim.x) * BLOCK)
    sum += a[i] * b[i];
  for (unsigned lanes = WARP / 2; lanes > 0; lanes /= 2)
    sum += __shfl_down_sync(~0u, sum, lanes);
  if (threadIdx.x % WARP == 0)
    atomicAdd(total, sum);
}

} // namespace

int stream_begin(size_t count) {
  int multiprocessors;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  n = count;
  grid = (n + BLOCK - 1) / BLOCK;
  dot_grid = multiprocessors * DOT_BLOCKS_PER_MULTIPROCESSOR;
  check(cudaMalloc(&a, n * sizeof(double)));
  check(cudaMalloc(&b, n * sizeof(double)));
  check(cudaMalloc(&c, n * sizeof(double)));
  check(cudaMalloc(&total, sizeof(double)));
  fill_kernel<<<grid, BLOCK>>>(a, START_A, n);
  fill_kernel<<<grid, BLOCK>>>(b, START_B, n);
  fill_kernel<<<grid, BLOCK>>>(c, 0, n);
  finish();
  return 0;
}

void stream_copy() {
  copy_kernel<<<grid, BLOCK>>>(c, a, n);
  finish();
}

void stream_mul() {
  mul_kernel<<<grid, BLOCK>>>(b, c, n);
  finish();
}

void stream_add() {
  add_kernel<<<grid, BLOCK>>>(c, a, b, n);
  finish();
}

void stream_triad() {
  triad_kernel<<<grid, BLOCK>>>(a, b, c, n);
  finish();
}

double stream_dot() {
  double sum;
  check(cudaMemsetAsync(total, 0, sizeof sum));
  dot_kernel<<<dot_grid, BLOCK>>>(total, a, b, n);
  check(cudaGetLastError());
  check(cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost));
  return sum;
}
