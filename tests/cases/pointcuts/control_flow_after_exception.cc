// A call that an exception ended is no longer open, however deep the next one goes.
// build: c++ -O2 -g
// rv: event marked(n: i32, d: u32) = call mark(n) let d = depth(render)
// rv: event nested(d: u32) = call render(..) if cflowbelow(render) let d = depthbelow(render)
// events: marked(1,1) nested(1) marked(0,2) marked(7,0) marked(0,1) marked(8,0)
#include "case.h"
extern "C" PROBED void mark(int n) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
extern "C" PROBED void render(int n, bool fails) { mark(n); if (n > 0) render(n - 1, fails); else if (fails) throw n; KEEP_FRAME(); }
PROBED void padded(int n) { volatile char room[600]; room[0] = 0; render(n, true); KEEP_FRAME(); }
PROBED void elsewhere(int n) { volatile char room[4000]; room[0] = 0; mark(n); KEEP_FRAME(); }
int main() {
    try { padded(1); } catch (int) {}
    elsewhere(7);
    render(0, false);
    elsewhere(8);
}
