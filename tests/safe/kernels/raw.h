#include <stddef.h>
#include <stdint.h>

typedef float f32;
typedef struct node {
  struct node *next;
  int (*visit)(struct node);
  size_t weight;
} node;
struct secret;
