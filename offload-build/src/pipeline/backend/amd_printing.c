// `printf` and `assert` for AMD GPUs, whose driver and device runtime have neither. Each call puts
// one record in a ring in the host's memory. `offload-sys/src/loader/outbox.rs` reads them, and
// describes the layout.

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

enum { WORDS = 1 << 19, TO_STDERR = 1 << 30, IS_TEXT = 1 << 8 };

typedef struct {
  uint64_t claimed, reserved, read, lost, words[WORDS];
} Ring;

// The loader finds the mark in the image, and writes the address before the image is loaded. It
// is exported, since `openmp-opt` takes even a volatile variable that nobody writes for a constant.
__attribute__((visibility("protected"))) struct {
  char mark[16];
  Ring *ring;
} __offload_outbox = {"offload.outbox1"};

// LLVM 19 packs the arguments itself, each at its own alignment.
#if __clang_major__ < 20
typedef const char *Arguments;
#define NEXT(from, type) (*(const type *)((from = __builtin_align_up(from, sizeof(type)) + sizeof(type)) - sizeof(type)))
#define COPY(to, from) (to = from)
#else
typedef va_list Arguments;
#define NEXT va_arg
#define COPY va_copy
#endif

// With `at == end` it only counts. A text that another thread changes cannot take it past `end`.
typedef struct {
  Ring *ring;
  uint64_t at, end, count;
} Writer;

static void put(Writer *to, uint64_t word) {
  to->count++;
  if (to->at != to->end) to->ring->words[to->at++ % WORDS] = word;
}

static void put_text(Writer *to, const char *text, uint64_t most) {
  uint64_t word = 0, length = 0;
  for (; length < most && text[length]; length++) {
    word |= (uint64_t)(uint8_t)text[length] << length % 8 * 8;
    if (length % 8 == 7) put(to, word), word = 0;
  }
  put(to, word);
}

static void put_string(Writer *to, const char *format, const char *text) {
  put(to, IS_TEXT);
  put_text(to, format, -1);
  put_text(to, text, -1);
}

static bool is_among(char letter, const char *letters) {
  while (*letters && *letters != letter) letters++;
  return *letters;
}

// Cuts the format after each conversion, so that the host's own `printf` can take a piece at a time.
static void put_pieces(Writer *to, const char *start, Arguments arguments) {
  for (const char *at = start; *start; start = at) {
    while (*at && (*at != '%' || at[1] == '%')) at += 1 + (*at == '%');
    uint64_t numbers[3], count = 0, precision = -1;
    const char *text = 0;
    if (*at) {
      do at++;
      while (is_among(*at, "-+ #'0123456789"));
      if (*at == '*') numbers[count++] = NEXT(arguments, int), at++;
      if (*at == '.' && at[1] == '*') {
        precision = numbers[count++] = NEXT(arguments, int), at += 2;
      } else if (*at == '.') {
        for (precision = 0; is_among(*++at, "0123456789");) precision = precision * 10 + *at - '0';
      }
      bool is_long = false;
      for (; is_among(*at, "hljzt"); at++) is_long |= *at != 'h';
      char kind = *at++;
      if (kind == 's' && !is_long) {
        text = (const char *)NEXT(arguments, uintptr_t) ?: "(null)";
      } else if (is_among(kind, "aAeEfFgG")) {
        double value = NEXT(arguments, double);
        __builtin_memcpy(&numbers[count++], &value, sizeof value);
      } else if (is_among(kind, "diouxXcp")) {
        numbers[count++] = is_long || kind == 'p' ? NEXT(arguments, int64_t) : NEXT(arguments, int);
      } else {
        put_string(to, "%s", start);
        return;
      }
    }
    put(to, count | (text ? IS_TEXT : 0));
    for (uint64_t i = 0; i < count; i++) put(to, numbers[i]);
    put_text(to, start, at - start);
    if (text) put_text(to, text, precision);
  }
}

// PCIe has an atomic addition, and no subtraction. Returns the sum.
static uint64_t add(uint64_t *in_host, uint64_t number) {
#if __has_attribute(atomic)
  __attribute__((atomic(fine_grained_memory, remote_memory)))
#endif
  { return __atomic_add_fetch(in_host, number, __ATOMIC_ACQ_REL); }
}

// Takes room for what has been counted. It never waits or retries, since a lane that waits stops its
// neighbours, and every lane of the GPU may be here at once.
static bool reserve(Writer *to) {
  Ring *ring = to->ring = __offload_outbox.ring;
  uint64_t size = to->count + 1;
  uint64_t end = add(&ring->claimed, size);
  if ((int64_t)(end - __atomic_load_n(&ring->read, __ATOMIC_ACQUIRE)) > WORDS) {
    add(&ring->claimed, -size);
    return false;
  }
  to->end = add(&ring->reserved, size);
  to->at = to->end - to->count;
  return true;
}

static void send(Writer *to, uint64_t size, uint64_t stream) {
  __atomic_store_n(&to->ring->words[(to->end - size) % WORDS], size | stream, __ATOMIC_RELEASE);
}

__attribute__((noinline, cold)) static int print(const char *format, Arguments arguments) {
  if (!__offload_outbox.ring) return -1;
  Writer to = {0};
  Arguments again;
  COPY(again, arguments);
  put_pieces(&to, format, arguments);
  uint64_t size = to.count + 1;
  if (!reserve(&to)) {
    add(&to.ring->lost, 1);
    return -1;
  }
  put_pieces(&to, format, again);
  send(&to, size, 0);
  return 0;
}

#if __clang_major__ < 20
int __llvm_omp_vprintf(const char *format, Arguments arguments, int size) {
  return print(format, arguments);
}
#else
int printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int status = print(format, arguments);
  va_end(arguments);
  return status;
}
#endif

static void put_failure(Writer *to, const char *test, const char *file, unsigned line,
                        const char *function) {
  put_string(to, "%s:", file);
  put(to, 1), put(to, line), put_text(to, "%u: ", -1);
  put_string(to, "%s: ", function ?: "?");
  put_string(to, "Assertion `%s` failed.\n", test);
}

__attribute__((noinline, cold, noreturn)) void __assert_fail(const char *test, const char *file,
                                                             unsigned line, const char *function) {
  Writer to = {0};
  put_failure(&to, test, file, line, function);
  uint64_t size = to.count + 1;
  // The trap ends the program, so the host gets some seconds to make room, and to print.
  for (int i = 0; i < 1 << 20 && __offload_outbox.ring; i++) {
    if (!to.end && reserve(&to)) {
      put_failure(&to, test, file, line, function);
      send(&to, size, TO_STDERR);
    }
    if (to.end && __atomic_load_n(&to.ring->read, __ATOMIC_ACQUIRE) >= to.end) break;
    __builtin_amdgcn_s_sleep(100);
  }
  __builtin_trap();
}
