#ifndef POISSON_H
#define POISSON_H

// Improves `solution` of -Δu = `source` on the unit square by pairs of Gauss-Seidel sweeps, red and
// then black. Both hold `side` rows of `side` values, and the edge stays as it is. Returns the
// largest change that the last sweeps made.
double poisson_solve(int side, int sweeps, const double *source, double *solution);

#endif
