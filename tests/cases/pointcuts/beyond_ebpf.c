// What eBPF cannot do is said, and the rest is done.
// backends: ebpf
// rv: event scaled(x: f64) = call scale(x, ..)
// rv: event counted(n: i32) = call scale(n, ..)
// rv: event heavy() = call weigh(job) if job.weight > 0.5
// caveats: eBPF cannot read floating-point registers
// caveats: eBPF cannot compute with floating-point numbers
// events: counted(3)
#include "case.h"
struct job { double weight; };
PROBED double scale(double x, int n) { return x * n; }
PROBED double weigh(struct job *job) { return job->weight; }
int main(void) { printf("%f\n", scale(1.5, 3) + weigh(&(struct job){1})); }
