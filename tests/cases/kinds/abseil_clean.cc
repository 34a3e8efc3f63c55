// Try-locks, readers, waits and a new mutex at an old address make no cycle of Abseil's mutexes.
// build: c++
// link: -labsl_synchronization -labsl_time
// expect: none
// warnings: none
#define CLEAN
#include "abseil.h"
