#include <complex.h>
#include <math.h>

#define EACH(F)                                                                                    \
  F(cabs) F(carg) F(cproj) F(cexp) F(clog) F(csqrt) F(csin) F(ccos) F(ctan) F(csinh) F(ccosh)      \
  F(ctanh) F(casin) F(cacos) F(catan) F(casinh) F(cacosh) F(catanh)
#define BOTH(name) *to++ = name(z), *to++ = name##f((float complex)z);
#define BUILTINS(ending, x)                                                                        \
  __builtin_sin##ending(x) + __builtin_cos##ending(x) + __builtin_exp##ending(x) +                 \
      __builtin_log##ending(2 + x * x) + __builtin_pow##ending(2, x) + __builtin_powi##ending(3, (int)x)

enum { RESULTS = 2 * (18 + 2), PARTS = 8 };

static void compute(double complex z, double complex *to) {
  EACH(BOTH)
  *to++ = cpow(z + 4, z / 8), *to++ = cpowf(z + 4, z / 8);
  *to++ = BUILTINS(, creal(z)), *to++ = BUILTINS(f, crealf(z));
}

// Returns 0 if the device agrees with the host's C library, on both sides of each branch cut.
int complex_functions(int five) {
  const double parts[PARTS] = {-2.5, -0.75, -0.0, 0.0, 0x1p-10, 0.5, 1.25, five * five};
  static double complex found[PARTS * PARTS][RESULTS];
#pragma omp target teams distribute parallel for map(from : found)
  for (int i = 0; i < PARTS * PARTS; i++)
    compute(__builtin_complex(parts[i / PARTS], parts[i % PARTS]), found[i]);
  for (int i = 0; i < PARTS * PARTS; i++) {
    double complex expected[RESULTS];
    compute(__builtin_complex(parts[i / PARTS], parts[i % PARTS]), expected);
    for (int j = 0; j < RESULTS; j++) {
      double allowed = (j % 2 ? 1e-5 : 1e-13) * cabs(expected[j]);
      if (found[i][j] != expected[j] && !(cabs(found[i][j] - expected[j]) <= allowed)) return 1000 * j + i + 1;
    }
  }
  return 0;
}
