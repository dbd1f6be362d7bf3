#define SIDE 4
#define CELLS (SIDE * SIDE)
#define STEP 0.25
#define TITLE "grid"
#define ALL_BITS (~0u)
#define WORD_BYTES ((int)sizeof(int))
#define THIRD ((double)1 / 3)
#define TOLERANCE 1e-3
#undef TOLERANCE
#define TOLERANCE 1e-9
#define BEGIN {
#define REAL double
#define LETTER 'a'
#define HUGE_STEP (1e308 * 10)
