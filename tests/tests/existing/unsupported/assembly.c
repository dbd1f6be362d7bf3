static int copy(int from) {
  int to = from;
#if !defined(MENDED) || !defined(__NVPTX__) && !defined(__AMDGPU__)
  __asm__("movl %1, %0" : "=r"(to) : "r"(from));
#endif
  return to;
}

int check(int five) {
#pragma omp target map(tofrom : five)
  five = copy(five) + 1;
  return five != 6;
}
