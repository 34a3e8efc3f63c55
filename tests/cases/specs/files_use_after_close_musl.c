// A write to a descriptor that was closed, under a static musl.
// spec: files
// build: musl-gcc -O2 -g -static
// expect: use_after_close
// frames: late
#include "files_use_after_close.c"
