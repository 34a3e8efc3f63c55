// musl's lock functions call each other, also from a condition wait.
// build: musl-gcc -O2 -g -static
// rv: import locks
// rv: event wait() = lock:waited(_) if cflow(operations)
// rv: event hold() = lock:held(_) if cflow(operations)
// events: wait() wait() hold() hold() wait() wait() hold() hold() wait() hold()
#include "operations.h"
