#include "check.h"
#include <ctype.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

CHECKS(strings) {
  char a[32] = "hello world, again", b[32];
  a[five + 6] = 0;
  EXPECT(strlen(a) == 11 && strnlen(a, five) == 5);
  EXPECT(memset(b, 'x', five + 20) == b && b[24] == 'x');
  EXPECT(memcpy(b, a, five + 7) == b && !strcmp(a, b));
  EXPECT(memmove(b + 1, b, five) == b + 1 && !strcmp(b, "hhelloworld"));
  EXPECT(memcmp(a, b, five - 4) == 0 && memcmp(a, b, five) < 0 && strcmp(b, a) > 0);
  EXPECT(strncpy(b, a + 9, five) == b && !memcmp(b, "ld\0\0\0o", five + 1));
  EXPECT(strcat(strncat(b, a, five - 3), a + five) == b && !strcmp(b, "ldhe world"));
  EXPECT(strcpy(b, a) == b && !strncmp(b, "help", five - 2) && strncmp(b, "help", five) < 0);
  EXPECT(strchr(a, 'o') == a + 4 && strrchr(a, 'o') == a + 7 && !strchr(a, 'z'));
  EXPECT(strstr(a, "lo w") == a + 3 && !strstr(a, "worlds") && memchr(a, 'w', five + 2) == a + 6);
  EXPECT(__builtin___memcpy_chk(b, a + 6, five, five) == b && b[4] == 'd');
  EXPECT(toupper(a[five - 5]) == 'H' && isspace(a[five]) && !isdigit(a[five - 1]));
  EXPECT(isxdigit(a[five - 4]) && !ispunct(a[five]) && isprint(a[five]) && !isgraph(a[five]) && iscntrl(five));
  EXPECT(strspn(a, "leh") == 4 && strcspn(a, "w ") == 5 && strpbrk(a, "dw") == a + 6 && !strpbrk(a, "z"));
  return line;
}

CHECKS(allocators) {
  int *zeros = calloc(five, sizeof(int)), *grown = omp_alloc(five * sizeof(int), omp_default_mem_alloc);
  char *aligned = omp_aligned_calloc(256, five, 3, omp_default_mem_alloc);
  grown[five - 1] = 7;
  grown = omp_realloc(grown, 99 * sizeof(int), omp_default_mem_alloc, omp_default_mem_alloc);
  grown[98] = 8;
  EXPECT(zeros[five - 1] == 0 && grown[five - 1] == 7 && grown[five + 93] == 8);
  EXPECT((uintptr_t)aligned % 256 == 0 && aligned[five + 9] == 0);
  free(zeros), omp_free(grown, omp_default_mem_alloc), omp_free(aligned, omp_default_mem_alloc);
  return line;
}

CHECKS(wide_integers) {
  __int128 large = ((__int128)five << 80) + 7;
  EXPECT(large / (five + 5) == (__int128)1 << 79 && large % (five + 5) == 7);
  EXPECT((double)large == 0x5p80);
  return line;
}

CHECKS(prints) {
  printf("%d ", five), putchar('a'), puts("b");
  return line;
}

CHECKS(aborts) {
  if (five == 5) abort();
  return line;
}

CHECKS(overflows) {
  char small[4];
  __builtin___memset_chk(small, 1, five, sizeof small);
  return line + small[0];
}
