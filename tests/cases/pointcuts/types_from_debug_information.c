// Names without types, and fields of every kind, are read as the program declares them.
// rv: event negative() = return check(n, out) -> status if n < 0 and status == -2 and *out == -3
// rv: event seen(tag: str, weight: f64, level: i32, on: bool, x: i32, next: u8) = call submit(job) if job.weight > 0.5 and job.tag == "abc"
// rv:     let tag = job.tag let weight = job.weight * 2 let level = job.level let on = job.on let x = job.at.x let next = (*job.next).id
// events: negative() seen(abc,1.5,-3,true,-9,200)
// backends: auto inline ptrace
#include "case.h"
struct job { unsigned char id; char tag[4]; float weight; unsigned on : 1; int level : 5; struct { short y, x; } at; struct job *next; };
PROBED short check(int n, short *out) { *out = -3; return -2; }
PROBED void submit(struct job *job) { printf("%d\n", job->id); KEEP_FRAME(); }
int main(void) {
    short out[2] = {0, 1};
    check(-1, out); check(1, out);
    struct job last = {200, "abc", 0.75f}, first = {1, "abc", 0.75f, 1, -3, {0, -9}, &last}, light = {2, "abc", 0.25f};
    submit(&first); submit(&last); submit(&light);
}
