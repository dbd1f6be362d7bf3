// A ROCr for tests, with enough for libomptarget to open its GPUs. It runs no GPU's code.
//
// FAKE_HSA_GPUS        The GPUs, joined by semicolons. Each is its architectures, joined by commas.
// FAKE_HSA_FAIL_OPEN   The position in that list of a GPU that has no queue to give.
// FAKE_HSA_INIT_ERROR  The error that `hsa_init` returns.
// FAKE_HSA_STAND_IN    A library whose `stand_in` gets the first image that is loaded, and its size.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, ERROR = 0x1000, OUT_OF_RESOURCES = 0x1008 };
enum { MAX_GPUS = 8, MAX_ISAS = 4 };

// The processor is agent 0, and GPUs follow. An agent has one memory pool, with its own number.
typedef uint64_t Handle;
typedef int Visitor(Handle, void *);

static char isas[1 + MAX_GPUS][MAX_ISAS][64];
static Handle agent_count;

static long setting(const char *name, long otherwise) {
  const char *value = getenv(name);
  return value ? strtol(value, NULL, 0) : otherwise;
}

int hsa_init(void) {
  char *list = strdup(getenv("FAKE_HSA_GPUS") ?: ""), *rest = list, *gpu, *arch;
  for (agent_count = 1; (gpu = strsep(&rest, ";")) && *gpu; agent_count++)
    for (int i = 0; (arch = strsep(&gpu, ",")); i++)
      snprintf(isas[agent_count][i], 64, "amdgcn-amd-amdhsa--%s", arch);
  free(list);
  return setting("FAKE_HSA_INIT_ERROR", OK);
}

int hsa_status_string(int status, const char **text) { *text = "the fake ROCr failed"; return OK; }

int hsa_iterate_agents(Visitor visit, void *data) {
  for (Handle agent = 0; agent < agent_count; agent++) visit(agent, data);
  return OK;
}

int hsa_agent_get_info(Handle agent, int attribute, void *value) {
  uint32_t *number = value;
  switch (attribute) {
  case 0: sscanf(isas[agent][0], "amdgcn-amd-amdhsa--%[^:]", (char *)value); break;
  case 6: *number = 64; break;               // Wavefront size.
  case 7: *(uint16_t *)value = 1024; break;  // Threads in a workgroup.
  case 9: *number = UINT32_MAX; break;       // Threads in a grid.
  case 17: *number = agent != 0; break;      // Whether it is a GPU.
  default: *number = 1;
  }
  return OK;
}

int hsa_agent_iterate_isas(Handle agent, Visitor visit, void *data) {
  for (int i = 0; i < MAX_ISAS && *isas[agent][i]; i++) visit((Handle)isas[agent][i], data);
  return OK;
}

int hsa_isa_get_info_alt(const char *isa, int wants_name, void *value) {
  if (wants_name) strcpy(value, isa);
  else *(uint32_t *)value = strlen(isa) + 1;
  return OK;
}

int hsa_amd_agent_iterate_memory_pools(Handle agent, Visitor visit, void *data) { return visit(agent, data); }

int hsa_amd_memory_pool_get_info(Handle pool, int attribute, uint32_t *value) {
  enum { GLOBAL_FLAGS = 1, FOR_ARGUMENTS = 1, FINE = 2, COARSE = 4 };
  *value = attribute != GLOBAL_FLAGS ? 0 : pool == 0 ? FOR_ARGUMENTS | FINE : COARSE;
  return OK;
}

// A block is preceded by its owner.
int hsa_amd_memory_pool_allocate(Handle pool, size_t size, uint32_t flags, Handle **block) {
  *block = (Handle *)calloc(1, size + 16) + 2;
  (*block)[-1] = pool;
  return OK;
}

int hsa_amd_pointer_info(const Handle *block, struct { uint32_t size, kind; void *_[4]; Handle owner; } *info) {
  info->kind = 1;
  info->owner = block[-1];
  return OK;
}

int hsa_queue_create(Handle agent, uint32_t size, int kind, void *on_error, void *data,
                     uint32_t private_size, uint32_t group_size, void **queue) {
  *queue = calloc(1, 256);
  return (long)agent - 1 == setting("FAKE_HSA_FAIL_OPEN", -1) ? OUT_OF_RESOURCES : OK;
}

// LLVM 19 loads with the first, and later ones with the second.
int hsa_code_object_deserialize(const void *image, size_t size) {
  const char *name = getenv("FAKE_HSA_STAND_IN");
  if (name) ((void (*)(const void *, size_t))dlsym(dlopen(name, RTLD_NOW), "stand_in"))(image, size);
  return ERROR;
}
int hsa_code_object_reader_create_from_memory(const void *image, size_t size) {
  return hsa_code_object_deserialize(image, size);
}

#define SUCCEEDS(name) int hsa_##name(void) { return OK; }
#define FAILS(name) int hsa_##name(void) { return ERROR; }

SUCCEEDS(shut_down) SUCCEEDS(amd_register_system_event_handler) SUCCEEDS(amd_signal_create)
SUCCEEDS(signal_create) SUCCEEDS(signal_destroy) SUCCEEDS(queue_destroy) SUCCEEDS(amd_memory_pool_free)
SUCCEEDS(amd_agents_allow_access)

FAILS(system_get_info) FAILS(signal_store_relaxed) FAILS(signal_store_screlease)
FAILS(signal_wait_scacquire) FAILS(signal_load_scacquire) FAILS(signal_subtract_screlease)
FAILS(queue_load_read_index_scacquire) FAILS(queue_add_write_index_relaxed) FAILS(memory_copy)
FAILS(executable_create) FAILS(executable_create_alt) FAILS(executable_destroy) FAILS(executable_freeze)
FAILS(executable_validate) FAILS(executable_symbol_get_info) FAILS(executable_get_symbol_by_name)
FAILS(executable_iterate_symbols) FAILS(executable_load_code_object)
FAILS(code_object_destroy) FAILS(amd_agent_memory_pool_get_info) FAILS(amd_memory_async_copy)
FAILS(amd_memory_lock) FAILS(amd_memory_unlock) FAILS(amd_memory_fill) FAILS(amd_signal_async_handler)
FAILS(code_object_reader_destroy) FAILS(executable_load_agent_code_object)
