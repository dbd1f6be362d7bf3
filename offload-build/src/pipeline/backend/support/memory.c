// `calloc` and OpenMP's allocators. Every allocator takes from the GPU's heap.

DEFINE(void *, calloc, size_t count, size_t size) {
  void *block = __builtin_mul_overflow(count, size, &size) ? NULL : malloc(size);
  return block ? own_memset(block, 0, size) : NULL;
}

// It lies just before each of OpenMP's blocks.
typedef struct {
  void *start;
  size_t size;
} Header;

DEFINE(void *, omp_aligned_alloc, size_t alignment, size_t size, uintptr_t allocator) {
  size_t whole;
  alignment = alignment > sizeof(Header) ? alignment : sizeof(Header);
  if (!size || __builtin_add_overflow(size, alignment + sizeof(Header), &whole)) return NULL;
  char *start = malloc(whole);
  if (!start) return NULL;
  Header *block = (Header *)__builtin_align_up(start + sizeof(Header), alignment);
  block[-1] = (Header){start, size};
  return block;
}

DEFINE(void *, omp_aligned_calloc, size_t alignment, size_t count, size_t size, uintptr_t allocator) {
  if (__builtin_mul_overflow(count, size, &size)) return NULL;
  void *block = own_omp_aligned_alloc(alignment, size, allocator);
  return block ? own_memset(block, 0, size) : NULL;
}

DEFINE(void *, omp_alloc, size_t size, uintptr_t allocator) {
  return own_omp_aligned_alloc(1, size, allocator);
}

DEFINE(void *, omp_calloc, size_t count, size_t size, uintptr_t allocator) {
  return own_omp_aligned_calloc(1, count, size, allocator);
}

DEFINE(void, omp_free, Header *block, uintptr_t allocator) {
  if (block) free(block[-1].start);
}

DEFINE(void *, omp_realloc, Header *old, size_t size, uintptr_t allocator, uintptr_t old_allocator) {
  void *block = own_omp_alloc(size, allocator);
  if (old && block) own_memcpy(block, old, size < old[-1].size ? size : old[-1].size);
  if (block || !size) own_omp_free(old, old_allocator);
  return block;
}
