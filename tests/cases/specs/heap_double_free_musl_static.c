// A block is freed twice, under a static musl.
// spec: heap
// build: musl-gcc -O2 -g -static -fno-builtin
// expect: double_free
// frames: first second
#include "heap_double_free.c"
