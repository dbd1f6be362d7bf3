// Arithmetic and libdevice, against the host. Each function returns 0 if they agree.
#include "named.h"
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define UNARY(X)                                                                                   \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)  \
  X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) X(logb) X(sqrt) X(cbrt) X(erf) X(erfc)  \
  X(tgamma) X(lgamma) X(floor) X(ceil) X(trunc) X(round) X(rint) X(nearbyint) X(fabs)
#define BINARY(X)                                                                                  \
  X(pow) X(atan2) X(hypot) X(fmod) X(remainder) X(fmin) X(fmax) X(fdim) X(copysign) X(nextafter)
#define NAME(function) #function,
static const char *const names[] = {UNARY(NAME) BINARY(NAME) "ldexp", "frexp", "modf", "fma"};

static const double inputs[] = {0,   1e-310, 1e-40, 1e-9, 0.1,    -0.3,  0.5,   0.99, 1,        -1,  1.5,
                                2.5, -2.75,  7,     30.2, -80.25, 700.5, 1e6,   1e22, INFINITY, NAN};
enum { FUNCTIONS = sizeof names / sizeof *names, INPUTS = sizeof inputs / sizeof *inputs };

#pragma omp begin declare target
static void of_doubles(double x, double y, double *out) {
#define ONE(function) *out++ = function(x);
#define TWO(function) *out++ = function(x, y);
  UNARY(ONE) BINARY(TWO)
  int exponent;
  double whole;
  *out++ = ldexp(x, 9), *out++ = frexp(x, &exponent), *out++ = modf(x, &whole), *out++ = fma(x, y, 1);
}

static void of_floats(float x, float y, double *out) {
#define ONE_FLOAT(function) *out++ = function##f(x);
#define TWO_FLOATS(function) *out++ = function##f(x, y);
  UNARY(ONE_FLOAT) BINARY(TWO_FLOATS)
  int exponent;
  float whole;
  *out++ = ldexpf(x, 9), *out++ = frexpf(x, &exponent), *out++ = modff(x, &whole), *out++ = fmaf(x, y, 1);
}

static void of_either(int is_float, double x, double y, double *out) {
  is_float ? of_floats(x, y, out) : of_doubles(x, y, out);
}

enum { INTEGERS = 24 };
static void of_integers(uint64_t a, uint64_t b, uint64_t *out) {
  unsigned __int128 wide = (unsigned __int128)a * b + ((unsigned __int128)b << 70) - a;
  int32_t x = a, y = b | 2;
  uint64_t all[INTEGERS] = {
      wide, wide >> 64, wide >> (b & 127), ((__int128)(int64_t)a * (int64_t)b) >> 64,
      wide / (b | 1), a / (b | 1), (int64_t)a % (int64_t)(b | 2), x / y, x % 7, (uint32_t)x / 10,
      (int8_t)a * (int16_t)b, (uint16_t)(a >> 5) % 251, x >> (b & 31), x < y ? x : y,
      __builtin_popcountll(a), __builtin_clzll(a | 1), __builtin_ctz(x | 1 << 30),
      __builtin_bswap64(a), __builtin_bitreverse32(x), __builtin_rotateleft32(x, b),
      __builtin_rotateright64(a, b), (float)(a >> 1), (int64_t)((double)x / 3),
      (int)(8 * (float)(_Float16)(x % 999 / 7.0f)),
  };
  for (int i = 0; i < INTEGERS; i++)
    out[i] = all[i];
}
#pragma omp end declare target

static int compare_math(int is_float, double epsilon, double least) {
  static double found[INPUTS][INPUTS][FUNCTIONS];
#pragma omp target teams distribute parallel for collapse(2) map(to : inputs) map(from : found)
  for (int i = 0; i < INPUTS; i++)
    for (int j = 0; j < INPUTS; j++)
      of_either(is_float, inputs[i], inputs[j], found[i][j]);
  int wrong = 0;
  for (int i = 0; i < INPUTS; i++)
    for (int j = 0; j < INPUTS; j++) {
      double expected[FUNCTIONS];
      of_either(is_float, inputs[i], inputs[j], expected);
      for (int k = 0; k < FUNCTIONS; k++) {
        double a = found[i][j][k], b = expected[k];
        // libdevice promises about ten units in the last place for its least exact functions.
        // Near the negative zeros of `lgamma`, its error is absolute.
        double scale = strcmp(names[k], "lgamma") == 0 && inputs[i] < -2 ? fmax(fabs(b), 1) : fabs(b);
        int is_close = isfinite(b) && fabs(a - b) <= 12 * fmax(epsilon * scale, least);
        if (a == b || is_close || (isnan(a) && isnan(b)))
          continue;
        printf("%s(%g, %g) is %.17g, not %.17g\n", names[k], inputs[i], inputs[j], a, b);
        wrong = 1;
      }
    }
  return wrong;
}

NAMED(double_math) {
  return compare_math(0, DBL_EPSILON, DBL_TRUE_MIN);
}

NAMED(float_math) {
  return compare_math(1, FLT_EPSILON, FLT_TRUE_MIN);
}

NAMED(integers) {
  enum { COUNT = 500 };
  static uint64_t operands[COUNT + 1], found[COUNT][INTEGERS];
  for (int i = 0; i <= COUNT; i++)
    operands[i] = (int64_t)(i * 0x9e3779b97f4a7c15) >> i % 61;
#pragma omp target teams distribute parallel for map(to : operands) map(from : found)
  for (int i = 0; i < COUNT; i++)
    of_integers(operands[i], operands[i + 1], found[i]);
  for (int i = 0; i < COUNT; i++) {
    uint64_t expected[INTEGERS];
    of_integers(operands[i], operands[i + 1], expected);
    for (int k = 0; k < INTEGERS; k++)
      if (found[i][k] != expected[k]) {
        printf("result %d of pair %d is %lx, not %lx\n", k, i, found[i][k], expected[k]);
        return 1;
      }
  }
  return 0;
}
