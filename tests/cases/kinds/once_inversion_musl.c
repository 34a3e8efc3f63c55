// C11's `call_once` against a mutex.
// build: musl-gcc -O2 -g
// expect: lock_order
// mentions: `prepared`
// frames: backward
#include "once.h"
