// The entry of the peers, which have no Rust.
#include "stream.h"
#include <stdlib.h>

int main(int argc, char **argv) {
  return argc == 3 ? stream_measure(strtoull(argv[1], NULL, 10), atoi(argv[2])) : 2;
}
