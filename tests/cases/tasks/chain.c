// Several host threads each run a chain of deferred regions and copies.
static int chain(int seed) {
  int cells[64];
  for (int i = 0; i < 64; i++)
    cells[i] = seed;
#pragma omp target enter data map(to : cells) nowait depend(out : cells)
#pragma omp target teams distribute parallel for nowait depend(inout : cells)
  for (int i = 0; i < 64; i++)
    cells[i] += i;
#pragma omp target teams distribute parallel for nowait depend(inout : cells)
  for (int i = 0; i < 64; i++)
    cells[i] *= 2;
#pragma omp target exit data map(from : cells) nowait depend(inout : cells)
#pragma omp taskwait
  return cells[63] != 2 * (seed + 63);
}

int run_case(void) {
  int wrong = chain(1);
#pragma omp parallel for num_threads(4) reduction(+ : wrong)
  for (int seed = 0; seed < 8; seed++)
    wrong += chain(seed);
  return wrong;
}
