// Included when compiling for `cpu`, where clang ignores `ompx_bare` and leaves no trace of it.
#pragma clang system_header

static struct offload_bare_kernel {
  char unused;
} __offload_bare_kernel;
#define ompx_bare ompx_bare private(__offload_bare_kernel)
