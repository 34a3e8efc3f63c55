// SQLite's recursive mutexes are entered 100 deep on two threads. One thread then leaves two in the order it took them.
// rv: event entered(m: ptr) = call libsqlite3:sqlite3_mutex_enter(m) from outside
// rv: event left(m: ptr) = call libsqlite3:sqlite3_mutex_leave(m) from outside
// rv: def nested(m) = (entered(m); nested(m); left(m))*
// rv: def lifo = (exists m . entered(m); lifo; left(m))*
// rv: property balanced { for each thread, m  match nested(m) }
// rv: property opposite_order { for each thread  match lifo }
// link: -lsqlite3
// expect: opposite_order
// counts: entered=202 left=202
// frames: hand_over_hand
#include "case.h"
#include <sqlite3.h>

sqlite3_mutex *mutexes[2];

PROBED void descend(int depth) {
    if (depth == 100) return;
    sqlite3_mutex_enter(mutexes[depth % 2]);
    descend(depth + 1);
    sqlite3_mutex_leave(mutexes[depth % 2]); KEEP_FRAME();
}

PROBED void *hand_over_hand(void *unused) {
    descend(0);
    for (int i = 0; i < 2; i++) sqlite3_mutex_enter(mutexes[i]);
    for (int i = 0; i < 2; i++) sqlite3_mutex_leave(mutexes[i]);
    return NULL;
}

int main(void) {
    pthread_t thread;
    for (int i = 0; i < 2; i++) mutexes[i] = sqlite3_mutex_alloc(SQLITE_MUTEX_RECURSIVE);
    pthread_create(&thread, NULL, hand_over_hand, NULL);
    descend(0);
    pthread_join(thread, NULL);
}
