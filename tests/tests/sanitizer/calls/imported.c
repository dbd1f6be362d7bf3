struct record { char tag; double weight; short rank; };

int imported(int n) {
  struct record records[64];
  int cells[64] = {0}, *p = cells;
#pragma omp target teams distribute parallel for map(from : records) map(to : p[0 : n])
  for (int i = 0; i < 64; i++) {
    records[i].tag = p[i];
    records[i].weight = i;
    records[i].rank = 2;
  }
  return records[63].rank;
}
