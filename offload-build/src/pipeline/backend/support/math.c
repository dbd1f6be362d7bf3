// Math that code reaches without <math.h>, and <complex.h>. This is included once for each
// floating type: `REAL` is the type, and `F` gives a function's name for it.

#define COMPLEX REAL _Complex
#define MAKE(x, y) __builtin_complex((REAL)(x), (REAL)(y))
#define RE(z) __real__(z)
#define IM(z) __imag__(z)
// These expand `F` before they use the name.
#define DEFINE_AS(...) DEFINE(__VA_ARGS__)
#define PASTE(a, b) a##b
#define PREFIXED(prefix, name) PASTE(prefix, name)
#define OWN(name) PREFIXED(own_, F(name))

// `ir/math_calls.rs` turns intrinsics into calls of the second name.
#define FORWARD(name, parameters, ...)                                                             \
  DEFINE_AS(REAL, F(name), __VA_ARGS__) { return F(name) parameters; }                             \
  REAL PREFIXED(offload_, F(name))(__VA_ARGS__) { return F(name) parameters; }
#define OF_ONE(name) FORWARD(name, (x), REAL x)
#define OF_TWO(name) FORWARD(name, (x, y), REAL x, REAL y)
OF_ONE(sin) OF_ONE(cos) OF_ONE(tan) OF_ONE(asin) OF_ONE(acos) OF_ONE(atan) OF_TWO(atan2)
OF_ONE(sinh) OF_ONE(cosh) OF_ONE(tanh) OF_ONE(asinh) OF_ONE(acosh) OF_ONE(atanh)
OF_ONE(exp) OF_ONE(exp2) OF_ONE(exp10) OF_ONE(expm1) OF_TWO(pow) OF_ONE(cbrt) OF_TWO(hypot)
OF_ONE(log) OF_ONE(log2) OF_ONE(log10) OF_ONE(log1p) OF_ONE(erf) OF_ONE(erfc) OF_ONE(tgamma)
OF_ONE(lgamma) OF_ONE(sqrt) OF_ONE(fabs) OF_ONE(floor) OF_ONE(ceil) OF_ONE(round) OF_ONE(trunc)
OF_TWO(fmin) OF_TWO(fmax) OF_TWO(fmod) OF_TWO(remainder) OF_TWO(copysign) OF_TWO(nextafter)

REAL PREFIXED(offload_, F(powi))(REAL x, int exponent) {
  REAL power = 1;
  for (unsigned left = exponent < 0 ? -(unsigned)exponent : exponent; left; left /= 2, x *= x)
    if (left % 2) power *= x;
  return exponent < 0 ? 1 / power : power;
}

#define OF_COMPLEX(result, name) DEFINE_AS(result, F(name), COMPLEX z)
#define TIMES_I(z) MAKE(-IM(z), RE(z))
// The function `name` is `other`, turned by a quarter.
#define TURNED(name, other)                                                                        \
  OF_COMPLEX(COMPLEX, name) {                                                                      \
    z = OWN(other)(TIMES_I(z));                                                                    \
    return MAKE(IM(z), -RE(z));                                                                    \
  }

OF_COMPLEX(REAL, creal) { return RE(z); }
OF_COMPLEX(REAL, cimag) { return IM(z); }
OF_COMPLEX(REAL, cabs) { return F(hypot)(RE(z), IM(z)); }
OF_COMPLEX(REAL, carg) { return F(atan2)(IM(z), RE(z)); }
OF_COMPLEX(COMPLEX, conj) { return ~z; }

#define IS_INFINITE(z) (__builtin_isinf(RE(z)) || __builtin_isinf(IM(z)))
OF_COMPLEX(COMPLEX, cproj) { return IS_INFINITE(z) ? MAKE(INFINITY, F(copysign)(0, IM(z))) : z; }

// On the real axis an infinite result must not make the imaginary part NaN.
#define SINE(y, size) ((y) == 0 ? (y) * F(copysign)(1, size) : F(sin)(y) * (size))

OF_COMPLEX(COMPLEX, cexp) {
  REAL size = F(exp)(RE(z));
  return MAKE(size * F(cos)(IM(z)), SINE(IM(z), size));
}

OF_COMPLEX(COMPLEX, clog) {
  REAL x = F(fabs)(RE(z)), y = F(fabs)(IM(z)), large = F(fmax)(x, y), small = F(fmin)(x, y);
  REAL size = OWN(cabs)(z), excess = F(fma)(small, small, (large - 1) * (large + 1));
  // Near the unit circle the size has lost the digits that its logarithm consists of.
  return MAKE(size > 0.7f && size < 1.4f ? F(log1p)(excess) / 2 : F(log)(size), OWN(carg)(z));
}

OF_COMPLEX(COMPLEX, csqrt) {
  if (__builtin_isinf(IM(z))) return MAKE(INFINITY, IM(z));
  if (z == 0) return MAKE(0, IM(z));
  REAL large = F(sqrt)(F(fabs)(RE(z)) / 2 + OWN(cabs)(z) / 2), small = IM(z) / (2 * large);
  return RE(z) >= 0 ? MAKE(large, small) : MAKE(F(fabs)(small), F(copysign)(large, IM(z)));
}

DEFINE_AS(COMPLEX, F(cpow), COMPLEX z, COMPLEX power) {
  if (power == 0) return 1;
  return z == 0 && RE(power) > 0 ? 0 : OWN(cexp)(power * OWN(clog)(z));
}

OF_COMPLEX(COMPLEX, csinh) { return MAKE(F(sinh)(RE(z)) * F(cos)(IM(z)), SINE(IM(z), F(cosh)(RE(z)))); }
OF_COMPLEX(COMPLEX, ccosh) { return MAKE(F(cosh)(RE(z)) * F(cos)(IM(z)), SINE(IM(z), F(sinh)(RE(z)))); }

OF_COMPLEX(COMPLEX, ctanh) {
  REAL sine = F(sin)(IM(z)), cosine = F(cos)(IM(z)), grown = F(sinh)(RE(z));
  // Further out the squares would overflow.
  if (F(fabs)(RE(z)) > 20)
    return MAKE(F(copysign)(1, RE(z)), 4 * sine * cosine * F(exp)(-2 * F(fabs)(RE(z))));
  REAL below = grown * grown + cosine * cosine;
  return MAKE(grown * F(cosh)(RE(z)) / below, sine * cosine / below);
}

// Products of square roots keep the signs of zeros, and so the right side of each branch cut.
OF_COMPLEX(COMPLEX, casin) {
  COMPLEX a = OWN(csqrt)(MAKE(1 - RE(z), -IM(z))), b = OWN(csqrt)(MAKE(1 + RE(z), IM(z)));
  return MAKE(F(atan2)(RE(z), RE(a) * RE(b) - IM(a) * IM(b)), F(asinh)(RE(a) * IM(b) - IM(a) * RE(b)));
}

OF_COMPLEX(COMPLEX, cacos) {
  COMPLEX a = OWN(csqrt)(MAKE(1 - RE(z), -IM(z))), b = OWN(csqrt)(MAKE(1 + RE(z), IM(z)));
  return MAKE(2 * F(atan2)(RE(a), RE(b)), F(asinh)(IM(a) * RE(b) - RE(a) * IM(b)));
}

OF_COMPLEX(COMPLEX, cacosh) {
  COMPLEX angle = OWN(cacos)(z);
  return MAKE(F(fabs)(IM(angle)), F(copysign)(RE(angle), IM(z)));
}

OF_COMPLEX(COMPLEX, catanh) {
  REAL x = F(fabs)(RE(z)), y = IM(z);
  REAL real = F(log1p)(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  // There the square of a small `y` would vanish.
  if (x == 1) real = (F(log)(F(hypot)(2, y)) - F(log)(F(fabs)(y))) / 2;
  return MAKE(F(copysign)(real, RE(z)), F(atan2)(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}

OF_COMPLEX(COMPLEX, ccos) { return OWN(ccosh)(TIMES_I(z)); }
TURNED(csin, csinh) TURNED(ctan, ctanh) TURNED(casinh, casin) TURNED(catan, catanh)
