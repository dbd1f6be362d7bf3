// An OMPT tool. It appends a line to the file that OFFLOAD_PROFILE_EVENTS names for each kernel and
// each copy, at once, so that a crash loses nothing:
//
//   KIND PROCESS THREAD DEVICE START DURATION BYTES ADDRESS NAME
//
// Times are in nanoseconds. The few parts of omp-tools.h that it needs are written out, since the
// machine that builds it may have no LLVM.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ON_TARGET = 33, ON_DATA_OPERATION = 34, ON_SUBMIT = 35 };
enum { BEGIN = 1, END };
enum { TO_DEVICE = 2, FROM_DEVICE = 3, ASYNC = 16 };

typedef void (*Function)(void);
typedef struct {
  int (*initialize)(Function (*lookup)(const char *), int initial_device, void *data);
  void (*finalize)(void *data);
  uint64_t data;
} Tool;

static int events = -1;

// The region that this thread is in.
static _Thread_local struct {
  const char *name;
  int has_launched;
  uint64_t start, duration, last_activity;
} region;
static _Thread_local uint64_t copy_start;

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void record(const char *kind, int device, uint64_t start, uint64_t duration, size_t bytes,
                   const void *address, const char *name) {
  char *line;
  int length = asprintf(&line, "%s %d %ld %d %" PRIu64 " %" PRIu64 " %zu %" PRIuPTR " %s\n", kind,
                        getpid(), (long)syscall(SYS_gettid), device, start, duration, bytes,
                        (uintptr_t)address, name);
  // One write, so that lines from several threads and processes never mix.
  if (length < 0 || write(events, line, length) != length) perror("cargo offload profile");
  if (length >= 0) free(line);
}

// The handle of the library that holds an address.
static void *reopen(const void *address, int flags) {
  Dl_info module;
  return dladdr(address, &module) ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | flags) : NULL;
}

// The host's number changes as devices open, and libomp's function of this name may not know it.
static int host_device(const void *in_libomptarget) {
  static _Thread_local int (*ask)(void);
  if (!ask) ask = (int (*)(void))dlsym(reopen(in_libomptarget, 0), "omp_get_initial_device");
  return ask ? ask() : -1;
}

// OMPT does not say which kernel runs, so offload's loader calls this before each launch. In every
// version's table of entries, a kernel's name follows the address that stands for it.
void offload_profiler_launch(const void *kernel, const void *const *entries, const void *const *end) {
  while (entries + 1 < end && *entries != kernel) entries++;
  region.name = entries + 1 < end ? entries[1] : NULL;
}

static void on_target(int kind, int endpoint, int device, void *task, void *target_task,
                      void *target, const void *caller) {
  (void)kind, (void)task, (void)target_task, (void)target;
  if (endpoint == BEGIN || !region.has_launched) return;
  // A launch that did not block is waited for at the end of its region.
  uint64_t duration = region.duration + (now() - region.last_activity);
  char place[256] = "unknown";
  Dl_info module;
  if (!region.name && dladdr(caller, &module)) {
    const char *slash = strrchr(module.dli_fname, '/');
    snprintf(place, sizeof place, "%s+%#tx", slash ? slash + 1 : module.dli_fname,
             (const char *)caller - (const char *)module.dli_fbase);
  }
  record("kernel", device, region.start, duration, 0, NULL, region.name ? region.name : place);
  region.name = NULL;
  region.has_launched = 0;
}

static void on_submit(int endpoint, void *target, uint64_t *id, unsigned teams) {
  (void)target, (void)id, (void)teams;
  region.last_activity = now();
  if (endpoint == BEGIN) region.start = region.last_activity;
  region.duration = region.last_activity - region.start;
  region.has_launched = 1;
}

static void on_copy(const char *kind, int endpoint, int device, size_t bytes, const void *address) {
  if (endpoint == BEGIN) {
    copy_start = now();
    return;
  }
  record(kind, device, copy_start, now() - copy_start, bytes, address, "");
  region.last_activity = now();
}

static void on_data_operation(int endpoint, void *target_task, void *target, uint64_t *id, int kind,
                              void *from, int from_device, void *to, int to_device, size_t bytes,
                              const void *caller) {
  (void)target_task, (void)target, (void)id, (void)caller;
  kind &= ~ASYNC;
  if (kind == TO_DEVICE)
    on_copy("to-device", endpoint, to_device, bytes, from);
  else if (kind == FROM_DEVICE && to_device == host_device(__builtin_return_address(0)))
    on_copy("from-device", endpoint, from_device, bytes, to);
  else if (kind == FROM_DEVICE)
    on_copy("between-devices", endpoint, to_device, bytes, from);
  else if (endpoint != BEGIN)
    region.last_activity = now();
}

// Where libomptarget has no OMPT, offload's loader has this called instead. The events are those of
// offload-sys's sanitizer/interface.rs.
void offload_listener(int event, int endpoint, uintptr_t from, uintptr_t to, size_t bytes) {
  enum { BETWEEN_DEVICES = 4, KERNEL, REGION_END, DEVICES };
  static _Thread_local int from_device, to_device;
  if (event == DEVICES)
    from_device = from, to_device = to;
  else if (event == KERNEL)
    on_submit(endpoint, NULL, NULL, 0);
  else if (event == REGION_END)
    on_target(0, END, to_device, NULL, NULL, NULL, NULL);
  else if (event == TO_DEVICE)
    on_copy("to-device", endpoint, to_device, bytes, (void *)from);
  else if (event == FROM_DEVICE)
    on_copy("from-device", endpoint, from_device, bytes, (void *)to);
  else if (event == BETWEEN_DEVICES)
    on_copy("between-devices", endpoint, to_device, bytes, (void *)from);
}

static int initialize(Function (*lookup)(const char *), int initial_device, void *data) {
  (void)initial_device, (void)data;
  // Lets the loader see offload_profiler_launch and offload_listener.
  reopen((void *)initialize, RTLD_GLOBAL);
  int (*subscribe)(int, Function) = (int (*)(int, Function))lookup("ompt_set_callback");
  subscribe(ON_TARGET, (Function)on_target);
  subscribe(ON_DATA_OPERATION, (Function)on_data_operation);
  subscribe(ON_SUBMIT, (Function)on_submit);
  return 1;
}

static void finalize(void *data) { (void)data; }

Tool *ompt_start_tool(unsigned version, const char *runtime) {
  (void)version, (void)runtime;
  static Tool tool = {initialize, finalize, 0};
  const char *path = getenv("OFFLOAD_PROFILE_EVENTS");
  events = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  return events < 0 ? NULL : &tool;
}
