// The old address is freed after `realloc` has moved the block.
// spec: heap
// build: cc -O2 -g -fno-builtin
// expect: double_free
// mentions: realloc
#include "case.h"
int main(void) { void *block = malloc(24), *in_the_way = malloc(24); realloc(block, 1 << 20); free(block); }
