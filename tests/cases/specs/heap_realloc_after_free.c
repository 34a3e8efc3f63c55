// A freed block is given to `realloc`.
// spec: heap
// build: cc -O2 -g -fno-builtin
// expect: double_free
// mentions: realloc
#include "case.h"
int main(void) { void *block = malloc(24); free(block); realloc(block, 16); }
