// attach: 2
// backends: ptrace
// rv: event changed(n: i32) = set level -> n
// rv: property quiet { never changed(5) }
// expect: quiet
#include "attach/inversion.h"
volatile int level;
static void change(void) { level = 5; }
int main(void) { KEEP_DOING(change); }
