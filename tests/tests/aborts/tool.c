// An OMPT tool that says when it is told of the end.
#include <stdio.h>

static int initialize(void *lookup, int device, void *data) { return 1; }
static void finalize(void *data) { puts("tool finished"); }

void *ompt_start_tool(unsigned version, const char *runtime) {
  static void *tool[3] = {initialize, finalize};
  return tool;
}
