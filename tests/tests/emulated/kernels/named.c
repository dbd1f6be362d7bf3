#include "named.h"
#include <stdlib.h>
#include <string.h>

static struct {
  const char *name;
  int (*function)(void);
} table[64];
static int count;

void add_named(const char *name, int (*function)(void)) {
  table[count].name = name;
  table[count++].function = function;
}

int run_named(const char *name) {
  for (int i = 0; i < count; i++)
    if (strcmp(table[i].name, name) == 0)
      return table[i].function();
  abort();
}
