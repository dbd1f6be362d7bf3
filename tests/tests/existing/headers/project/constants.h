#define SIDE 4
#define CELLS (SIDE * SIDE)
#define STEP 0.25
#define TITLE "grid"
#define ALL_BITS (~0u)
#define WORD_BYTES ((int)sizeof(int))
