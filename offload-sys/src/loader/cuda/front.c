// The library that libomptarget finds as `libcuda.so`. It depends on the real driver, which serves
// every function that is not named here. A lookup of one that is gives the loader's hook.

#define HOOK(name)                                                                                 \
  void *offload_v1_hook_##name;                                                                    \
  static void *find_##name(void) { return offload_v1_hook_##name; }                                \
  void name(void) __attribute__((ifunc("find_" #name)));

HOOK(cuCtxEnablePeerAccess)
HOOK(cuCtxGetLimit)
HOOK(cuCtxSetCurrent)
HOOK(cuCtxSetLimit)
HOOK(cuDevicePrimaryCtxRetain)
HOOK(cuEventCreate)
HOOK(cuEventDestroy_v2)
HOOK(cuEventRecord)
HOOK(cuEventSynchronize)
HOOK(cuFuncGetAttribute)
HOOK(cuLaunchKernel)
HOOK(cuMemAlloc_v2)
HOOK(cuMemFree_v2)
HOOK(cuMemcpyDtoDAsync_v2)
HOOK(cuMemcpyDtoHAsync_v2)
HOOK(cuMemcpyHtoDAsync_v2)
HOOK(cuMemcpyPeerAsync)
HOOK(cuModuleGetFunction)
HOOK(cuModuleLoadDataEx)
HOOK(cuStreamCreate)
HOOK(cuStreamDestroy_v2)
HOOK(cuStreamSynchronize)
HOOK(cuStreamWaitEvent)

// How the loaders of other shared libraries reach the hooks' record of failures.
void *offload_v1_swap_watch;
