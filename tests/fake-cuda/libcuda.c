// A CUDA driver for tests. It lists GPUs, keeps their memory, loads cubins and records launches.
// It runs no kernel, so memory holds only what was copied there.
//
//   cc -shared -fPIC -O1 libcuda.c -o DIR/libcuda.so      then run with LD_LIBRARY_PATH=DIR
//
// FAKE_CUDA_GPUS        `name:capability:MiB` for each GPU, joined by commas, such as
//                       `Fake H100:90:1024,Fake A100:80:512`. Unset: `Fake H100:90:1024`.
// FAKE_CUDA_FAIL_OPEN   The position in that list of a GPU that is listed but cannot be opened.
// FAKE_CUDA_INIT_ERROR  The error that `cuInit` returns, such as 803 for a mismatched driver.
// FAKE_CUDA_LOG         A file to append events to.
// CUDA_VISIBLE_DEVICES  Positions in the list, in the order to show them, up to the first bad one.
//
// Each event is one line. Its device is the CUDA ordinal, which is the position among the visible.
//
//   open device=0
//   load device=0 sm=90
//   alloc device=0 bytes=4096       (also free, out-of-memory and memset)
//   copy-to device=0 bytes=4096     (also copy-from, and copy-between with the target's device)
//   launch device=0 kernel=NAME grid=8 block=128
//   fault device=0 call=FUNCTION    (an address range that is not in one allocation)
//
// libomptarget allocates and copies a little for itself, and keeps blocks of up to 8 KiB for reuse.
// A device address is mapped with no access, so a host that follows one gets a segmentation fault.

#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
  OK = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  DEVICE_UNAVAILABLE = 46,
  NO_DEVICE = 100,
  INVALID_DEVICE = 101,
  INVALID_IMAGE = 200,
  INVALID_CONTEXT = 201,
  NO_BINARY_FOR_GPU = 209,
  NOT_FOUND = 500,
  NOT_SUPPORTED = 801,
};
enum { MAX_GPUS = 16 };

// A GPU is also its own context.
typedef struct {
  char name[128];
  int capability, fails_to_open, ordinal;
  size_t memory, used;
} Gpu;

typedef struct Block {
  struct Block *next;
  Gpu *gpu;
  char *address, *contents;
  size_t size;
} Block;

typedef struct {
  Gpu *gpu;
  char *image;
  Elf64_Shdr *sections;
  Elf64_Sym *symbols;
  size_t symbol_count;
  const char *names;
  char **globals; // For each symbol, its device address once it has been asked for.
} Module;

typedef struct {
  Gpu *gpu;
  const char *name;
} Function;

static Gpu gpus[MAX_GPUS];
static int gpu_count, log_file = -1;
static Block *blocks;
static _Thread_local Gpu *current;
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void unlock(int *unused) { pthread_mutex_unlock(&mutex); }
#define LOCK_UNTIL_RETURN __attribute__((cleanup(unlock))) int held = pthread_mutex_lock(&mutex)
#define NEED_CONTEXT if (!current) return INVALID_CONTEXT
#define NEED_DEVICE(device) if (device < 0 || device >= gpu_count) return INVALID_DEVICE

__attribute__((format(printf, 3, 4)))
static void record(const char *event, const Gpu *gpu, const char *format, ...) {
  char *details;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&details, format, arguments) < 0) abort();
  va_end(arguments);
  LOCK_UNTIL_RETURN;
  if (log_file >= 0) dprintf(log_file, "%s device=%d%s\n", event, gpu->ordinal, details);
  free(details);
}

// Devices

static int setting(const char *name, int otherwise) {
  const char *value = getenv(name);
  return value && *value ? atoi(value) : otherwise;
}

static void configure(void) {
  Gpu all[MAX_GPUS] = {0};
  int count = 0, length = 0, position;
  const char *list = getenv("FAKE_CUDA_GPUS") ?: "Fake H100:90:1024";
  for (; *list; list += length + (list[length] == ','), count++) {
    Gpu *gpu = &all[count];
    if (count == MAX_GPUS ||
        sscanf(list, "%127[^:]:%d:%zu%n", gpu->name, &gpu->capability, &gpu->memory, &length) != 3) {
      fprintf(stderr, "FAKE_CUDA_GPUS: expected name:capability:MiB at `%s`\n", list);
      abort();
    }
    gpu->memory <<= 20;
    gpu->fails_to_open = count == setting("FAKE_CUDA_FAIL_OPEN", -1);
  }
  const char *visible = getenv("CUDA_VISIBLE_DEVICES") ?: "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15";
  while (gpu_count < count && sscanf(visible, "%d%n", &position, &length) == 1 && position >= 0 &&
         position < count) {
    gpus[gpu_count] = all[position];
    gpus[gpu_count].ordinal = gpu_count;
    gpu_count++;
    visible += length + (visible[length] == ',');
  }
  const char *log = getenv("FAKE_CUDA_LOG");
  if (log) log_file = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
}

int cuInit(unsigned flags) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, configure);
  return setting("FAKE_CUDA_INIT_ERROR", gpu_count ? OK : NO_DEVICE);
}

int cuGetErrorString(int error, const char **text) {
  *text = error == OUT_OF_MEMORY        ? "out of memory"
          : error == DEVICE_UNAVAILABLE ? "the device is busy or unavailable"
          : error == NO_BINARY_FOR_GPU  ? "the image does not fit the device"
          : error == NOT_FOUND          ? "named symbol not found"
          : error == INVALID_VALUE      ? "invalid argument"
                                        : "the fake driver failed";
  return OK;
}

int cuDriverGetVersion(int *version) { *version = 12090; return OK; }
int cuDeviceGetCount(int *count) { *count = gpu_count; return OK; }
int cuDeviceGet(int *device, int ordinal) { NEED_DEVICE(ordinal); *device = ordinal; return OK; }

int cuDeviceGetName(char *name, int size, int device) {
  NEED_DEVICE(device);
  snprintf(name, size, "%s", gpus[device].name);
  return OK;
}

int cuDeviceGetUuid(char uuid[16], int device) { memset(uuid, device + 1, 16); return OK; }

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
  NEED_DEVICE(device);
  *bytes = gpus[device].memory;
  return OK;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  NEED_DEVICE(device);
  switch (attribute) {
  case 1: case 2: case 3: *value = 1024; break;           // Threads in a block.
  case 5: *value = INT32_MAX; break;                      // Blocks in a grid.
  case 8: *value = 48 << 10; break;                       // Shared memory of a block.
  case 10: *value = 32; break;                            // Warp size.
  case 16: *value = 132; break;                           // Multiprocessors.
  case 39: *value = 2048; break;                          // Threads on a multiprocessor.
  case 75: *value = gpus[device].capability / 10; break;
  case 76: *value = gpus[device].capability % 10; break;
  default: *value = 1;
  }
  return OK;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
  *flags = *active = 0;
  return OK;
}

int cuDevicePrimaryCtxRetain(Gpu **context, int device) {
  NEED_DEVICE(device);
  if (gpus[device].fails_to_open) return DEVICE_UNAVAILABLE;
  *context = &gpus[device];
  record("open", *context, "%s", "");
  return OK;
}

int cuCtxSetCurrent(Gpu *context) { current = context; return OK; }
int cuCtxGetDevice(int *device) { NEED_CONTEXT; *device = current->ordinal; return OK; }
int cuCtxGetLimit(size_t *value, int limit) { *value = limit == 0 ? 1024 : 8 << 20; return OK; }
int cuDeviceCanAccessPeer(int *can, int device, int peer) { *can = 1; return OK; }

// Memory

static char *map(size_t size, int access) {
  char *start = mmap(NULL, size, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) abort();
  return start;
}

static Block *new_block(Gpu *gpu, size_t size) {
  Block *block = malloc(sizeof *block);
  *block = (Block){blocks, gpu, map(size, PROT_NONE), map(size, PROT_READ | PROT_WRITE), size};
  return blocks = block;
}

// Where the bytes behind a device address are kept.
static char *contents(const char *address, size_t size, const char *call) {
  for (Block *block = blocks; block; block = block->next) {
    size_t offset = (uintptr_t)address - (uintptr_t)block->address;
    if (offset < block->size && size <= block->size - offset) return block->contents + offset;
  }
  record("fault", current, " call=%s", call);
  return NULL;
}

int cuMemAlloc_v2(char **address, size_t size) {
  NEED_CONTEXT;
  LOCK_UNTIL_RETURN;
  if (size == 0) return INVALID_VALUE;
  if (size > current->memory - current->used) {
    record("out-of-memory", current, " bytes=%zu", size);
    return OUT_OF_MEMORY;
  }
  current->used += size;
  Block *block = new_block(current, size);
  // A real GPU does not clear new memory. Spoiling its start is enough to show who relies on that.
  memset(block->contents, 0xcd, size < 65536 ? size : 65536);
  *address = block->address;
  record("alloc", current, " bytes=%zu", size);
  return OK;
}

int cuMemFree_v2(char *address) {
  NEED_CONTEXT;
  LOCK_UNTIL_RETURN;
  Block **link = &blocks;
  while (*link && (*link)->address != address) link = &(*link)->next;
  Block *block = *link;
  if (!block) {
    record("fault", current, " call=%s", __func__);
    return INVALID_VALUE;
  }
  *link = block->next;
  block->gpu->used -= block->size;
  record("free", block->gpu, " bytes=%zu", block->size);
  munmap(block->address, block->size);
  munmap(block->contents, block->size);
  free(block);
  return OK;
}

int cuMemGetInfo_v2(size_t *available, size_t *total) {
  NEED_CONTEXT;
  LOCK_UNTIL_RETURN;
  *available = current->memory - current->used;
  *total = current->memory;
  return OK;
}

int cuMemAllocHost_v2(void **address, size_t size) {
  return (*address = calloc(1, size)) ? OK : OUT_OF_MEMORY;
}

int cuMemFreeHost(void *address) { free(address); return OK; }

enum { FROM_DEVICE = 1, TO_DEVICE = 2 };

static int copy(const char *event, int sides, char *to, const char *from, size_t size) {
  NEED_CONTEXT;
  LOCK_UNTIL_RETURN;
  if (size == 0) return OK;
  if (sides & TO_DEVICE && !(to = contents(to, size, event))) return INVALID_VALUE;
  if (sides & FROM_DEVICE && !(from = contents(from, size, event))) return INVALID_VALUE;
  memmove(to, from, size);
  record(event, current, " bytes=%zu", size);
  return OK;
}

int cuMemcpyHtoD_v2(char *to, const char *from, size_t size) {
  return copy("copy-to", TO_DEVICE, to, from, size);
}

int cuMemcpyDtoH_v2(char *to, const char *from, size_t size) {
  return copy("copy-from", FROM_DEVICE, to, from, size);
}

int cuMemcpyDtoDAsync_v2(char *to, const char *from, size_t size) {
  return copy("copy-between", FROM_DEVICE | TO_DEVICE, to, from, size);
}

int cuMemcpyPeerAsync(char *to, Gpu *target, const char *from, Gpu *source, size_t size) {
  Gpu *caller = current;
  current = target;
  int result = cuMemcpyDtoDAsync_v2(to, from, size);
  current = caller;
  return result;
}

static int fill(char *to, const void *value, size_t width, size_t count) {
  NEED_CONTEXT;
  LOCK_UNTIL_RETURN;
  if (!(to = contents(to, width * count, "memset"))) return INVALID_VALUE;
  for (size_t i = 0; i < count; i++) memcpy(to + i * width, value, width);
  record("memset", current, " bytes=%zu", width * count);
  return OK;
}

int cuMemsetD8Async(char *to, uint8_t value, size_t count) { return fill(to, &value, 1, count); }
int cuMemsetD16Async(char *to, uint16_t value, size_t count) { return fill(to, &value, 2, count); }
int cuMemsetD32Async(char *to, uint32_t value, size_t count) { return fill(to, &value, 4, count); }

// Modules and kernels

int cuModuleLoadDataEx(Module **loaded, const char *image) {
  NEED_CONTEXT;
  Elf64_Ehdr header;
  memcpy(&header, image, sizeof header);
  if (memcmp(header.e_ident, ELFMAG, SELFMAG) || header.e_machine != EM_CUDA) return INVALID_IMAGE;
  int sm = header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
  if (sm / 10 != current->capability / 10 || sm > current->capability) return NO_BINARY_FOR_GPU;

  // ptxas writes the section table after all contents.
  size_t size = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
  Module *module = calloc(1, sizeof *module);
  module->gpu = current;
  module->image = memcpy(malloc(size), image, size);
  module->sections = (Elf64_Shdr *)(module->image + header.e_shoff);
  for (Elf64_Shdr *table = module->sections; table < module->sections + header.e_shnum; table++) {
    if (table->sh_type != SHT_SYMTAB) continue;
    module->symbols = (Elf64_Sym *)(module->image + table->sh_offset);
    module->symbol_count = table->sh_size / sizeof(Elf64_Sym);
    module->names = module->image + module->sections[table->sh_link].sh_offset;
  }
  module->globals = calloc(module->symbol_count, sizeof(char *));
  *loaded = module;
  record("load", current, " sm=%d", sm);
  return OK;
}

static Elf64_Sym *find(Module *module, const char *name) {
  for (Elf64_Sym *symbol = module->symbols; symbol < module->symbols + module->symbol_count; symbol++)
    if (symbol->st_shndx != SHN_UNDEF && !strcmp(module->names + symbol->st_name, name)) return symbol;
  return NULL;
}

int cuModuleGetGlobal_v2(char **address, size_t *size, Module *module, const char *name) {
  LOCK_UNTIL_RETURN;
  Elf64_Sym *symbol = find(module, name);
  if (!symbol || ELF64_ST_TYPE(symbol->st_info) == STT_FUNC) return NOT_FOUND;
  char **global = &module->globals[symbol - module->symbols];
  if (!*global) {
    Block *block = new_block(module->gpu, symbol->st_size ?: 1);
    Elf64_Shdr *section = &module->sections[symbol->st_shndx];
    if (section->sh_type == SHT_PROGBITS)
      memcpy(block->contents, module->image + section->sh_offset + symbol->st_value, symbol->st_size);
    *global = block->address;
  }
  *address = *global;
  *size = symbol->st_size;
  return OK;
}

int cuModuleGetFunction(Function **function, Module *module, const char *name) {
  Elf64_Sym *symbol = find(module, name);
  if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) return NOT_FOUND;
  *function = malloc(sizeof **function);
  **function = (Function){module->gpu, module->names + symbol->st_name};
  return OK;
}

int cuFuncGetAttribute(int *value, int attribute) { *value = attribute == 0 ? 1024 : 0; return OK; }
int cuFuncGetParamInfo(void) { return INVALID_VALUE; }
int cuOccupancyMaxPotentialBlockSize(int *grid, int *block) { *grid = 264; *block = 1024; return OK; }

// libomptarget may launch from a thread that has no current context.
int cuLaunchKernel(Function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z) {
  unsigned grid = grid_x * grid_y * grid_z, block = block_x * block_y * block_z;
  if (grid == 0 || block == 0 || block > 1024) return INVALID_VALUE;
  record("launch", function->gpu, " kernel=%s grid=%u block=%u", function->name, grid, block);
  return OK;
}

// All work is done when its call returns, so streams and events hold nothing.

int cuStreamCreate(void **handle) { *handle = gpus; return OK; }
int cuLaunchHostFunc(void *stream, void (*function)(void *), void *data) { function(data); return OK; }

int cuStreamAddCallback(void *stream, void (*function)(void *, int, void *), void *data) {
  function(stream, OK, data);
  return OK;
}

static int succeed(void) { return OK; }
static int refuse(void) { return NOT_SUPPORTED; }

// The ABI lets a function ignore its last arguments, so one body serves many entry points.
#define SAME(name, body) __asm__(".globl " #name "\n.set " #name ", " #body);
__attribute__((used)) static int (*const kept[])(void) = {succeed, refuse};

SAME(cuDeviceTotalMem, cuDeviceTotalMem_v2) SAME(cuMemGetInfo, cuMemGetInfo_v2)
SAME(cuMemAllocHost, cuMemAllocHost_v2) SAME(cuEventCreate, cuStreamCreate)
SAME(cuMemAllocAsync, cuMemAlloc_v2) SAME(cuMemFreeAsync, cuMemFree_v2)
SAME(cuMemcpyHtoDAsync_v2, cuMemcpyHtoD_v2) SAME(cuMemcpyDtoHAsync_v2, cuMemcpyDtoH_v2)

SAME(cuDevicePrimaryCtxSetFlags_v2, succeed) SAME(cuDevicePrimaryCtxRelease_v2, succeed)
SAME(cuCtxSetLimit, succeed) SAME(cuCtxEnablePeerAccess, succeed) SAME(cuModuleUnload, succeed)
SAME(cuFuncSetAttribute, succeed) SAME(cuStreamDestroy_v2, succeed) SAME(cuStreamQuery, succeed)
SAME(cuStreamSynchronize, succeed) SAME(cuStreamWaitEvent, succeed) SAME(cuEventRecord, succeed)
SAME(cuEventQuery, succeed) SAME(cuEventSynchronize, succeed) SAME(cuEventDestroy, succeed)

SAME(cuMemAllocManaged, refuse) SAME(cuMemsetD2D8Async, refuse) SAME(cuMemsetD2D16Async, refuse)
SAME(cuMemsetD2D32Async, refuse)
