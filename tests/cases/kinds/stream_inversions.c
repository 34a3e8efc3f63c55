// Streams against mutexes.
// build: cc -O2 -g
// expect: lock_order lock_order
// mentions: `stdout` `stderr`
// frames: forward backward
#include "streams.h"
