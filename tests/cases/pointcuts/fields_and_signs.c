// Bit fields, floating-point fields that are only passed on, and signed division.
// rv: event seen(weight: f64, price: f64, level: i32, on: bool) = call submit(job) if job.tag == "abc"
// rv:     let weight = job.weight let price = job.price let level = job.level let on = job.on
// rv: event divided(q: i32, r: i32, s: i32) = call divide(a: i32, b: i32) let q = a / b let r = a % b let s = a >> 1
// events: seen(0.75,-2.5,-3,true) divided(-3,-1,-4) divided(-3,1,3) divided(3,-1,-4)
#include "case.h"
struct job { char tag[4]; float weight; double price; unsigned on : 1; int level : 5; };
PROBED void submit(struct job *job) { printf("%s\n", job->tag); KEEP_FRAME(); }
PROBED void divide(int a, int b) { printf("%d\n", a + b); KEEP_FRAME(); }
int main(void) {
    struct job wanted = {"abc", 0.75f, -2.5, 1, -3}, other = {"ab"};
    submit(&wanted); submit(&other);
    divide(-7, 2); divide(7, -2); divide(-7, -2); divide(1, 0);
}
