/* Marks that turn a C or C++ function into a checked Rust function.
 *
 * They change no code of yours, and they vanish under compilers other than clang. */
#ifndef OFFLOAD_H
#define OFFLOAD_H

#if defined(__clang__)
#define OFFLOAD_MARK_(text) __attribute__((annotate("offload:" text)))
#else
#define OFFLOAD_MARK_(text)
#endif
#define OFFLOAD_TEXT_(...) #__VA_ARGS__

/* Before a function: give it a safe wrapper. You promise that, for all argument values and under
 * concurrent calls, it stays inside its extents, writes all of each `from` section, keeps no
 * pointer, frees no handle, and runs no region on a thread of its own other than OpenMP's. */
#define OFFLOAD_SAFE OFFLOAD_MARK_("safe")

/* Before a function: the same wrapper and checks, as an `unsafe fn`. */
#define OFFLOAD_UNSAFE OFFLOAD_MARK_("unsafe")

/* Before a function: a condition on its integer parameters, which the wrapper checks. */
#define OFFLOAD_REQUIRES(...) OFFLOAD_MARK_("requires " OFFLOAD_TEXT_(__VA_ARGS__))

/* Before a marked function: it is meant to have no target region, so do not warn of that. */
#define OFFLOAD_ON_HOST OFFLOAD_MARK_("on_host")

/* Before a marked function that returns a pointer: Rust owns the object, may move it to another
 * thread, and drops it by calling the function that is named here. */
#define OFFLOAD_NEW(free) OFFLOAD_MARK_("new " OFFLOAD_TEXT_(free))

/* In a marked template, before its result: the types that Rust may give its first parameter. */
#define OFFLOAD_FOR(...) OFFLOAD_MARK_("for " OFFLOAD_TEXT_(__VA_ARGS__))

/* After a `const char *` parameter or field: it is a string that ends with NUL. */
#define OFFLOAD_STR OFFLOAD_MARK_("str")

/* After a pointer parameter or field: how many elements it points to. */
#define OFFLOAD_LEN(...) OFFLOAD_MARK_("len " OFFLOAD_TEXT_(__VA_ARGS__))

/* Like OFFLOAD_LEN, for a pointer that holds a device address: the wrapper takes device memory only.
 * Use it when the `is_device_ptr` clause is in a function or template that this one calls. */
#define OFFLOAD_DEVICE_LEN(...) OFFLOAD_LEN(__VA_ARGS__) OFFLOAD_MARK_("device")

/* Marks the fields of a struct that must not be edited. Repeat those that need a mark:
 *
 *   OFFLOAD_FIELDS(csr) { const int *starts OFFLOAD_LEN(rows + 1); };
 */
#define OFFLOAD_FIELDS(...) OFFLOAD_FIELDS_(__COUNTER__, __VA_ARGS__)
#define OFFLOAD_FIELDS_(count, ...) OFFLOAD_FIELDS_AS_(count, OFFLOAD_TEXT_(__VA_ARGS__))
#define OFFLOAD_FIELDS_AS_(count, name) struct OFFLOAD_MARK_("fields " name) offload_fields_##count

/* Before an integer parameter: take it from the slices whose length it is. */
#define OFFLOAD_INFER OFFLOAD_MARK_("infer")

#endif
