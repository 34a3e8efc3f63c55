// Abseil's mutex, linked into the program.
// build: c++ -g
// link: -Wl,-Bstatic,--start-group -labsl_synchronization -labsl_graphcycles_internal -labsl_time -labsl_time_zone
// link: -labsl_base -labsl_spinlock_wait -labsl_malloc_internal -labsl_raw_logging_internal -labsl_stacktrace -labsl_int128
// link: -labsl_symbolize -labsl_debugging_internal -labsl_demangle_internal -labsl_strings -labsl_throw_delegate
// link: -Wl,--end-group,-Bdynamic
// expect: lock_order lock_order lock_order lock_order lock_order
// mentions: `plain` `shared` `awaited` `signalled` `conditional`
// frames: forward backward
#include "abseil.h"
