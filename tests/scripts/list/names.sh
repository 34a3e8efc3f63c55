# shellcheck shell=bash disable=SC2016 # Specs quote names with backticks.
# Each name that is listed works in a pointcut, and a pattern lists what its pointcut probes.
cat >app.cc <<'CODE'
#include <cstdio>
#define KEPT __attribute__((noipa))
namespace store {
long total;
char journal[100];
static inline __attribute__((always_inline)) int twice(int n) { return total += 2 * n; }
struct Queue {
    KEPT void push(int n) { twice(n); }
    KEPT void push(const char *text) { twice(*text); }
    KEPT int operator()() { return total; }
};
}
extern "C" KEPT int first_name(int n) { return n + store::journal[n]; }
extern "C" int second_name(int n) __attribute__((alias("first_name")));
int main(int argc, char **argv) {
    store::Queue queue;
    queue.push(argc), queue.push(argv[0]);
    std::fclose(std::fopen("ran", "w"));
    return first_name(argc) + queue() < 0;
}
CODE
c++ -O2 -g app.cc -o app
exits 0 rvtrace list ./app 'store::*'
diff - out <<'LIST'
function  app:`store::Queue::operator()`  int store::Queue::operator()()
function  app:store::Queue::push          void store::Queue::push(const char *text)
function  app:store::Queue::push          void store::Queue::push(int n)
function  app:store::twice                [only inlined, in 2 places]
variable  app:store::journal              char[100]  [cannot be probed: it is not an aligned variable of 1, 2, 4 or 8 bytes]
variable  app:store::total                long int
LIST
[[ ! -e ran ]]

awk '$1 == "function" { print "event e" NR "() = call " $2 "()" }' out >each.rv
exits 0 rvtrace --spec each.rv --events --format json -- ./app
says '"event":"e1"' '"event":"e2"' '"event":"e4"'
never_says '"type":"caveat"'
echo 'event e(name: str) = call "store::*"() let name = function' >glob.rv
exits 0 rvtrace --spec glob.rv --events --format json -- ./app
diff <(grep -oP '"name":"\K[^"]+' err | sort -u) \
    <(rvtrace list --format json ./app 'store::*' | grep '"type":"function"' | grep -oP '"name":"\K[^"]+' | sort -u)

exits 0 rvtrace list ./app 'app:*_name'
prints 'app:first_name ' 'app:second_name '
exits 0 rvtrace list ./app 'libc:*alloc'
prints '^function  libc:malloc\b' '^function  libc:calloc\b'
never_prints 'app:|ld-linux|_int_malloc'
exits 0 rvtrace list ./app libc:strlen
prints '^function  libc:strlen  \[IFUNC\]$'
exits 0 rvtrace list ./app 'syscall:open*'
prints 'syscall:openat +257 +libc\.so\.6'
exits 0 rvtrace list ./app first_name --format json
prints "\"addresses\":\[\"0x$(nm app | sed -n 's/^0*\(.*\) T first_name$/\1/p')\"\]" '"signature":"int first_name\(int n\)"'

rvtrace list ./app 2>err | head -n 1 >out
prints '^function  app:'
[[ ! -s err ]]
