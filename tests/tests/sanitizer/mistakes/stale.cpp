// Each function reads data that the host has changed since the last copy, on the marked line.
#include <algorithm>
#include <vector>

extern "C" int sorts_a_vector_that_is_mapped() {
  std::vector<int> values{5, 3, 9, 1};
  int *data = values.data(), least = 0;
#pragma omp target data map(to : data[0 : 4])
  {
    std::sort(values.begin(), values.end());
#pragma omp target map(from : least)
    least = data[0]; // stale
  }
  return 0;
}

namespace {
struct Clock {
  double step = 1;
  double after(int steps) {
    double time = 0;
#pragma omp target map(from : time)
    time = steps * step; // stale
    return time;
  }
};
} // namespace

extern "C" int changes_a_member_of_a_mapped_object() {
  Clock clock;
#pragma omp target enter data map(to : clock)
  clock.step = 0.1;
  clock.after(4);
#pragma omp target exit data map(delete : clock)
  return 0;
}

namespace {
template <class T> struct Table {
  int n;
  T *entries;
  T last() const {
    return entries[n - 1]; // stale
  }
};
#pragma omp declare mapper(Table<long> t) map(t, t.entries[0 : t.n])
} // namespace

extern "C" int changes_data_behind_a_mapper() {
  long entries[3] = {1, 2, 3}, got = 0;
  Table<long> table{3, entries};
#pragma omp target data map(to : table)
  {
    entries[2] = 30;
    // If the mapper ran again, LLVM 19 would copy the host's pointer over the device's.
    const Table<long> *mapped = &table;
#pragma omp target data use_device_ptr(mapped)
#pragma omp target is_device_ptr(mapped) map(from : got)
    got = mapped->last();
  }
  return 0;
}
