// The call that reads `hook` traps in the function that it calls, and is shown where it is made.
// build: cc -Os -g
// rv: import races
// rv: watch hook
// expect: data_race
// lines: notify:12 install:13
// not-frames: before
#include "case.h"
void (*hook)(void);
PROBED void before(void) { KEEP_FRAME(); }
PROBED void ignore(void) { KEEP_FRAME(); }
PROBED void notify(void) { hook(); KEEP_FRAME(); }
PROBED void install(void) { hook = ignore; }
int main(void) { hook = ignore; CONCURRENTLY(notify, install); }
