// The rounds of a loop that begins an inlined copy are no calls.
// rv: event drained() = call drain(..)
// rv: property once_only { never drained(); drained() }
// counts: drained=0
// caveats: a new call cannot be told from a jump within one
// expect: none
// build: cc -Os -g
volatile int level;
static inline void drain(void) { while (level > 0) level--; }
int main(void) { level = 3; drain(); }
