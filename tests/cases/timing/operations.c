// Which operations end a wait, and which a hold.
// rv: import locks
// rv: event wait() = lock:waited(_) if cflow(operations)
// rv: event hold() = lock:held(_) if cflow(operations)
// events: wait() wait() hold() hold() wait() wait() hold() hold() wait() hold()
#include "operations.h"
