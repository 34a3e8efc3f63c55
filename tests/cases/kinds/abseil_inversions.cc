// Abseil's mutex in its shared library.
// build: c++ -O1 -g
// link: -labsl_synchronization -labsl_time
// expect: lock_order lock_order lock_order lock_order lock_order
// mentions: `plain` `shared` `awaited` `signalled` `conditional`
// frames: forward backward
#include "abseil.h"
