// Declarations whose bindings are compared with bindgen's. Each CHANGE_ macro makes one differ.
#include "../../safe/kernels/raw.c"
#include <sys/types.h>

#ifndef CHANGE_SIZE
#define CHANGE_SIZE 3
#endif
#ifndef CHANGE_ALIGNMENT
#define CHANGE_ALIGNMENT 32
#endif
#ifndef CHANGE_OFFSETS
#define CHANGE_OFFSETS first, second
#endif
#ifndef CHANGE_FIELD
#define CHANGE_FIELD float
#endif
#ifndef CHANGE_PARAMETER
#define CHANGE_PARAMETER const
#endif
#ifndef CHANGE_RESULT
#define CHANGE_RESULT long
#endif

typedef double real;
typedef real matrix[3][4];
typedef int (*compare)(const void *, const void *);
typedef struct { CHANGE_FIELD x, y; } point;
enum colour { RED, GREEN = 5, BLUE };
enum wide { LOWEST = -5000000000, HIGHEST = 5000000000 };

struct numbers {
  bool b;
  char c;
  signed char sc;
  unsigned char uc;
  short s;
  unsigned short us;
  int i;
  unsigned u;
  long l;
  unsigned long ul;
  long long ll;
  unsigned long long ull;
  float f;
  double d;
  __int128 huge;
};
struct sizes { size_t size; ssize_t signed_size; ptrdiff_t difference; intptr_t address; uint8_t byte; int64_t word; };
struct gaps { char a; double b; char c; short d; };
struct arrays { char name[5]; matrix m; point corners[2]; const char *labels[2]; };
struct complexes { char tag; float _Complex narrow; double _Complex wide; };
struct callbacks { compare order; void (*done)(void); real (*table[2])(real, enum colour); };
struct __attribute__((aligned(CHANGE_ALIGNMENT))) aligned { char bytes[64]; };
struct after_bits { char before; unsigned a : 5, b : 20; short after; uint64_t c : 40; char last; };
struct tail { int count; point points[]; };
struct bytes { char all[CHANGE_SIZE]; };
struct pair { int CHANGE_OFFSETS; };
#pragma pack(push, 2)
struct packed_by_two { char a; int b; double c; };
#pragma pack(pop)
union number { int32_t whole; double real; char bytes[12]; };
struct nested { char tag; struct gaps gaps; union number number; struct packed packed; struct aligned aligned; };

void nothing(void);
CHANGE_RESULT integers(char, signed char, unsigned short, int, unsigned long long, bool);
size_t standard(ssize_t, ptrdiff_t, uintptr_t, int8_t, uint16_t, int64_t);
real floats(float, double, float _Complex, double _Complex);
const char *pointers(void *, const void *, CHANGE_PARAMETER int *, char *const *, const char **, float *restrict);
void decayed(int open[], const float fixed[4], double rows[][3], matrix m, int (*whole)[2]);
compare functions(compare, void (*)(int, ...), int plain(point));
enum colour enums(enum colour, enum wide, direction *);
point by_value(point, struct gaps, union number, struct packed_by_two, struct bytes, struct pair);
int format(const char *, ...);
void records(struct numbers *, struct sizes *, struct arrays *, struct complexes *, struct callbacks *,
             struct after_bits *, struct tail *, const struct nested *);
