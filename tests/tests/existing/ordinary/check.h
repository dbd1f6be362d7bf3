// Each function that `CHECKS` makes runs its body as a region, and returns the line of the first
// `EXPECT` that fails, or 0. `five` is a value that the compiler cannot know.
#ifdef __cplusplus
#define LINKAGE extern "C"
#else
#define LINKAGE
#endif

#define EXPECT(...) line = line || (__VA_ARGS__) ? line : __LINE__
#define CHECKS(name)                                                                               \
  static inline int name##_body(int five, int line);                                               \
  LINKAGE int name(int five) {                                                                     \
    int line = -1;                                                                                 \
    _Pragma("omp target map(from : line)") line = name##_body(five, 0);                            \
    return line;                                                                                   \
  }                                                                                                \
  static inline int name##_body(int five, int line)
