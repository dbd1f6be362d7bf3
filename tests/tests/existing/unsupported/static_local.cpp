static int first(int value) {
#ifndef MENDED
  static
#endif
  int kept = value;
  return kept;
}

extern "C" int check(int five) {
#pragma omp target map(tofrom : five)
  five = first(five) + 1;
  return five != 6;
}
