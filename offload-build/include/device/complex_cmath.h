// Comes before clang's header of this name when compiling for a GPU.

// Clang 19 declares `conj` again without C++20's `constexpr`. The C++ library's own suits a GPU.
#define conj __offload_unused_conj
#include_next <complex_cmath.h>
#undef conj
