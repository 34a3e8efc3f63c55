// Streams against mutexes.
// build: musl-gcc -O2 -g -static
// expect: lock_order lock_order
// mentions: `stdout` `stderr`
// frames: forward backward
#include "streams.h"
