/* The loops of the library's Rust kernels. offload-build writes this file. */
#pragma clang diagnostic ignored "-Weverything"

typedef __SIZE_TYPE__ offload_word;
/* offload-runtime's `Launch`. */
struct offload_launch {
  offload_word blocks, report, deliver;
};

/* OpenMP's own `min` and `max` start from the largest finite number. */
#pragma omp declare reduction(offload_min : float, double : omp_out = omp_in < omp_out ? omp_in : omp_out) initializer(omp_priv = __builtin_inf())
#pragma omp declare reduction(offload_max : float, double : omp_out = omp_in > omp_out ? omp_in : omp_out) initializer(omp_priv = -__builtin_inf())

/* OFFLOAD_BLOCK makes `call` with the `begin` and the `count` of one block of iterations. */
#if defined(__NVPTX__) || defined(__AMDGCN__)
#define OFFLOAD_BLOCK(call) \
  offload_word begin = block, count = 1; \
  call;
#else
#include <setjmp.h>
struct offload_catcher {
  offload_word report, deliver;
  void *back;
  offload_word is_formatting;
};
#pragma omp begin declare target
void __offload_rust_catch(struct offload_catcher *);
#pragma omp end declare target
/* A panic comes back to the `_setjmp`. */
#define OFFLOAD_BLOCK(call) \
  offload_word each = iterations / blocks, longer = iterations % blocks; \
  offload_word begin = block * each + (block < longer ? block : longer), count = each + (block < longer); \
  jmp_buf back; \
  struct offload_catcher catcher = {report, deliver, back, 0}; \
  __offload_rust_catch(&catcher); \
  if (!_setjmp(back)) \
    call; \
  __offload_rust_catch(0);
#endif
