// Comes before glibc's header of this name when compiling for a GPU.

// Fortified functions report through the host's C library. A source or `-Wp,` can set this too.
#undef _FORTIFY_SOURCE
#include_next <features.h>
// The inline forms of `putchar` and `isdigit` read the C library's own variables.
#undef __USE_EXTERN_INLINES
#undef __NO_CTYPE
#define __NO_CTYPE 1
