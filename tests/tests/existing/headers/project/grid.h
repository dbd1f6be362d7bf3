// It has no guard, so that a second inclusion would be an error.
#include "constants.h"
#include <stddef.h>

typedef float real;
static const real GRAVITY = 9.5;
enum { NO_CELL = -1 };
enum edge { OPEN, CLOSED = 5 };
struct unused_by_sources { short count; };
typedef struct { real scale; enum edge edge; } options;

extern int calls;
int edge_of(const options *chosen);
void scale(size_t count, real by, real *values);
void imported_add(int count, const real *from, real *to);
int atoi(const char *text);
