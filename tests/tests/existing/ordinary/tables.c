#include "check.h"

extern const double elsewhere[3];
static const int squares[] = {0, 1, 4, 9, 16, 25};
static const struct {
  const char *name;
  const int *square;
} named[] = {{"none", squares}, {"two", &squares[2]}};

CHECKS(tables_in_functions) {
  EXPECT(squares[five] == 25 && elsewhere[five - 3] == 0.25);
  EXPECT(named[five - 4].name[1] == 'w' && *named[five - 4].square == 4);
  return line;
}

// Clang maps these both ways, though they are in read-only memory.
int tables_in_regions(int five) {
  double product = 0;
#pragma omp target map(from : product)
  product = squares[five] * elsewhere[five - 3];
  return product != 6.25;
}
