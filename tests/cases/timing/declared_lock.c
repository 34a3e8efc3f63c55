// A block's locks are timed, also if a function leaves through a pointer, and however many the thread holds.
// rv: lock ticket(t) {
// rv:     acquire     = call take(t)
// rv:     try_acquire = return try_take(t) -> won: i32 if won
// rv:     release     = call give(t)
// rv: }
// rv: const LONG = 20ms
// rv: event waited(t: u8) = lock:waited(t) longer LONG if t == 200
// rv: event held(t: u8, is_long: bool) = lock:held(t) if t >= 200 let is_long = elapsed > LONG or t != 201
// rv: event nested() = lock:held(t) if t < 200
// counts: waited(200)=1 held(200,true)=1 held(201,true)=1 held=2 nested=150
#include "case.h"

PROBED void take(long ticket) { if (ticket == 200) usleep(25000); }
PROBED int try_take(long ticket) { return ticket == 201; }
PROBED void give(long ticket) {}

int main(void) {
    take(200);
    give(200);
    try_take(202);
    try_take(201);
    usleep(25000);
    give(201);
    for (long ticket = 0; ticket < 150; ticket++) take(ticket);
    for (long ticket = 0; ticket < 150; ticket++) give(ticket);
}
