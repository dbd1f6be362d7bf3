// Atomics on integers and floats, a reduction of the user's own, and an assertion that holds.
#include <assert.h>

typedef struct {
  int low, high;
} Range;

static Range join(Range a, Range b) {
  return (Range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}
#pragma omp declare reduction(span:Range : omp_out = join(omp_out, omp_in)) initializer(omp_priv = omp_orig)

int run_case(void) {
  int bins[4] = {0};
  double total = 0;
  Range range = {500, 500};
#pragma omp target teams distribute parallel for map(tofrom : bins, total) reduction(span : range)
  for (int i = 0; i < 4096; i++) {
    assert(bins[i % 4] >= 0);
#pragma omp atomic
    bins[i % 4]++;
#pragma omp atomic
    total += 0.5;
    range = join(range, (Range){i, i});
  }
  return bins[0] != 1024 || bins[3] != 1024 || total != 2048 || range.low != 0 || range.high != 4095;
}
