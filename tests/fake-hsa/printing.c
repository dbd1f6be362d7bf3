// Plays a kernel that prints, with the code that AMD's GPUs get.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define __builtin_amdgcn_s_sleep usleep
#define printf device_printf
#include "../../offload-build/src/pipeline/backend/amd_printing.c"

#if __clang_major__ < 20
// As clang 19 packs them, for the formats below.
typedef struct { int a; long b; int c, d; double e, f; const char *g, *h; int i, j; const char *k, *l; } Many;
#define PRINT(format, type, ...) __llvm_omp_vprintf(format, (const char *)&(type){__VA_ARGS__}, sizeof(type))
#else
#define PRINT(format, type, ...) printf(format, __VA_ARGS__)
#endif

enum { THREADS = 4, LINES = 400000 };

static void *count(void *first) {
  for (int i = (intptr_t)first; i < LINES; i += THREADS) {
    while (__offload_outbox.ring->reserved - __atomic_load_n(&__offload_outbox.ring->read, __ATOMIC_ACQUIRE) > WORDS / 2) usleep(100);
    PRINT("line %d.\n", int, i);
  }
  return NULL;
}

void stand_in(const char *image, size_t size) {
  memcpy(&__offload_outbox, memmem(image, size, "offload.outbox1", 16), sizeof __offload_outbox);
  if (getenv("TOO_LONG")) {
    PRINT("%s", char *, memset(calloc(1, 8 * WORDS + 1), 'x', 8 * WORDS));
    PRINT("still works\n", int, 0);
    exit(0);
  }
  PRINT("no conversion, 100%% of it\n", int, 0);
  const char unterminated[3] = "abc";
  PRINT("%hhd %lu %#x %c|%6.2f|%g|%-6s|%.3s|%*.*s|%s\n", Many, -1, -1L, 31, 'z', 2.5, 1e100, "ab",
        unterminated, 5, 2, "abc", (char *)NULL);
  PRINT("12345678 %p then %n and %d\n--\n", void *, (void *)16);
  pthread_t threads[THREADS];
  for (intptr_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, count, (void *)i);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  __assert_fail("x % 2", "a.c", 7, "f");
}
