// A library for Python, with a mutex that it takes under the GIL and in a thread that then asks for the GIL.
#include "case.h"
int PyGILState_Ensure(void);
void PyGILState_Release(int);
MUTEX(cache);

PROBED void look_up(void) { LOCK(cache); UNLOCK(cache); KEEP_FRAME(); }
PROBED void notify(void) { LOCK(cache); PyGILState_Release(PyGILState_Ensure()); UNLOCK(cache); KEEP_FRAME(); }
