// `NAMED(name) { ... }` defines a function that `run_named("name")` calls.
void add_named(const char *name, int (*function)(void));

#define NAMED(name)                                                                                \
  static int name(void);                                                                           \
  __attribute__((constructor)) static void add_##name(void) { add_named(#name, name); }            \
  static int name(void)
