// attach: 2
// build: musl-gcc -O2 -g -static
// expect: lock_order
// frames: forward backward
#include "attach/inversion.h"
int main(void) { KEEP_DOING(invert); }
