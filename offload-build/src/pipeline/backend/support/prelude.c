// What a GPU's toolchain lacks of the C and C++ libraries. The files of this folder are compiled as
// one, and only the functions that a library calls are linked.

#define _GNU_SOURCE
// With `complex.h` clang defines __muldc3, __mulsc3, __divdc3 and __divsc3, which `*` and `/` call.
#include <complex.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// Defines the symbol `name`, whatever the headers have declared under that name.
#define DEFINE(result, name, ...)                                                                  \
  result own_##name(__VA_ARGS__) __asm__(#name);                                                   \
  result own_##name(__VA_ARGS__)

#pragma omp begin declare target device_type(nohost)

void *malloc(size_t);
void free(void *);
_Noreturn void __assert_fail(const char *test, const char *file, unsigned line, const char *function);
