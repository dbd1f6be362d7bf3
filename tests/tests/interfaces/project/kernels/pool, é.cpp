#include "shared.hpp"

struct Pool { char *bytes; long size; };

// The next source has its methods, and sees no mark of these two.
extern "C" void pool_close(Pool *pool) {
  char *bytes = pool->bytes;
#pragma omp target exit data map(delete : bytes[0 : pool->size])
  delete[] bytes;
  delete pool;
}

long size_of(const Pool *pool) { return pool->size; }

OFFLOAD_SAFE OFFLOAD_NEW(pool_close) Pool *pool_open(unsigned size) {
  char *bytes = new char[size]();
#pragma omp target enter data map(alloc : bytes[0 : size])
#pragma omp target update to(bytes[0 : size])
  return new Pool{bytes, size};
} // It has a BOM, CRLF, and no end to its last line.