// Wrappers that tell a tool of calls to a plugin's virtual functions. Those return a C++ object through
// the caller's memory, which Rust has no portable way to pass on.

using Word = __UINTPTR_TYPE__;
using Tool = void (*)(int event, int endpoint, Word from, Word to, Word bytes);

namespace {

// As in sanitizer/interface.rs.
enum { ALLOCATE = 1, TO_DEVICE, FROM_DEVICE, BETWEEN_DEVICES };
enum { BEGIN = 1, END };

// With a destructor, it is returned as `llvm::Error` is. It is never copied, so its size is of no account.
struct Result {
  ~Result() {}
};

// No function has more words of arguments, and those beyond its own are ignored.
using Function = Result (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

constexpr int MOST = 16;
struct {
  Function original;
  int event;
} wrapped[MOST];
int count;
Tool tool;

struct Report {
  int event;
  Word from, to, bytes;
  void send(int endpoint) { tool(event, endpoint, from, to, bytes); }
  ~Report() { send(END); }
};

template <int N>
Result wrapper(Word self, Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i) {
  int event = wrapped[N].event;
  Report report = event == ALLOCATE          ? Report{event, b, 0, a}
                  : event == BETWEEN_DEVICES ? Report{event, a, c, d}
                                             : Report{event, b, a, c};
  report.send(BEGIN);
  return wrapped[N].original(self, a, b, c, d, e, f, g, h, i);
}

template <int N = 0> Function nth(int index) {
  if constexpr (N == MOST)
    return nullptr;
  else
    return index == N ? wrapper<N> : nth<N + 1>(index);
}

} // namespace

// Returns what is to take the place of `original`, or null if there is no wrapper left.
extern "C" void *offload_wrap(void *original, int event, Tool listener) {
  if (count == MOST) return nullptr;
  tool = listener;
  wrapped[count] = {reinterpret_cast<Function>(original), event};
  return reinterpret_cast<void *>(nth(count++));
}
