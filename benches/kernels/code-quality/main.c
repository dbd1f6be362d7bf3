// The driver's program. Offload's has the same in Rust.
#include <stdlib.h>

void run_each_kernel(int side);

int main(int count, char **arguments) { run_each_kernel(atoi(arguments[1])); }
