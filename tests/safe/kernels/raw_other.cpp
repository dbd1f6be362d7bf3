#include "raw.h"

struct same { double a, b; };
enum class Mode : uint8_t { Off, On };
class Counter {
  int count = 0;

public:
  virtual ~Counter() = default;
  int next() { return ++count; }
};

extern "C" {
int peek(const secret *);
int peek_twice(const secret *s, const node &n) { return 2 * peek(s) + n.weight; }
double take_other(same s, Mode mode) { return mode == Mode::On ? s.a + s.b : 0; }
Counter *new_counter() { return new Counter; }
int count(Counter &counter) { return counter.next(); }
void delete_counter(Counter *counter) { delete counter; }
}
