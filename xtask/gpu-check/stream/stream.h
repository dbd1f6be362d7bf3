// The five STREAM kernels, over three arrays that stay on the device. Each returns when it is done.
#include <stddef.h>

#define START_A 0.1
#define START_B 0.2
#define SCALAR 0.4

#ifdef __cplusplus
extern "C" {
#endif

int stream_begin(size_t count); // 0 if the arrays are on a device, and filled.
void stream_copy(void);         // c = a
void stream_mul(void);          // b = SCALAR * c
void stream_add(void);          // c = a + b
void stream_triad(void);        // a = b + SCALAR * c
double stream_dot(void);        // The sum of a * b.

// Prints each repeat's five times in seconds on a line. 0 if every result was right.
int stream_measure(size_t count, int repeats);

#ifdef __cplusplus
}
#endif
