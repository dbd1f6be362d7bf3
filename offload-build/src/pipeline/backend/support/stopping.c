// Each way to end a program, or to throw, stops the kernel as a failed `assert` does.

#define STOPS(name, function, reason, ...)                                                         \
  DEFINE(void, name, __VA_ARGS__) { __assert_fail(reason, "a region", 0, function); }

STOPS(abort, "abort", "abort is not called", void)
STOPS(exit, "exit", "exit is not called", int status)
STOPS(_exit, "_exit", "exit is not called", int status)
STOPS(_Exit, "_Exit", "exit is not called", int status)
STOPS(_ZSt9terminatev, "std::terminate", "terminate is not called", void)
STOPS(__cxa_pure_virtual, "a virtual call", "the function is not pure", void)
STOPS(__cxa_deleted_virtual, "a virtual call", "the function is not deleted", void)
STOPS(__chk_fail, "a fortified function", "the buffer is large enough", void)
STOPS(_ZNSt3__122__libcpp_verbose_abortEPKcz, "libc++", text, const char *text, ...)

DEFINE(void, _ZSt21__glibcxx_assert_failPKciS0_S0_, const char *file, int line,
       const char *function, const char *test) {
  __assert_fail(test ?: "?", file ?: "?", line, function ?: "?");
}

// The C++ library throws through functions of its own.
#define THROWS(name, what, ...) STOPS(name, what, "nothing is thrown", __VA_ARGS__)
THROWS(_ZSt17__throw_bad_allocv, "std::bad_alloc", void)
THROWS(_ZSt28__throw_bad_array_new_lengthv, "std::bad_array_new_length", void)
THROWS(__cxa_throw_bad_array_new_length, "std::bad_array_new_length", void)
THROWS(_ZSt16__throw_bad_castv, "std::bad_cast", void)
THROWS(_ZSt25__throw_bad_function_callv, "std::bad_function_call", void)
THROWS(_ZSt19__throw_logic_errorPKc, what, const char *what)
THROWS(_ZSt20__throw_domain_errorPKc, what, const char *what)
THROWS(_ZSt24__throw_invalid_argumentPKc, what, const char *what)
THROWS(_ZSt20__throw_length_errorPKc, what, const char *what)
THROWS(_ZSt20__throw_out_of_rangePKc, what, const char *what)
THROWS(_ZSt24__throw_out_of_range_fmtPKcz, "std::out_of_range", const char *format, ...)
THROWS(_ZSt21__throw_runtime_errorPKc, what, const char *what)
THROWS(_ZSt19__throw_range_errorPKc, what, const char *what)
THROWS(_ZSt22__throw_overflow_errorPKc, what, const char *what)
THROWS(_ZSt23__throw_underflow_errorPKc, what, const char *what)
