# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# What debug information shows of hidden arguments, of those that do not exist, and of narrow variables.
cat >app.cc <<'CODE'
#include <string>
#define KEPT __attribute__((noipa))
struct Wide { long a, b, c; };
volatile signed char level;
volatile unsigned char flags;
volatile float ratio;
struct Conn { KEPT std::string name(int n) { return std::string(n, 'a'); } };
KEPT void scale(int n, double by) {}
KEPT int sum(int count, ...) { return count; }
KEPT int spill(Wide wide, int n) { return n; }
int main() {
    Conn().name(4), scale(1, 2.5), sum(1, 7L), spill({11, 12, 13}, 9);
    level = -1, flags = 255, ratio = 0.5;
}
CODE
c++ -O2 -g app.cc -o app

exits 0 rvtrace list ./app 'app:*'
prints "Conn::name\(int n\) +\[the result's address comes first\]"
[[ $(grep -E ' app:(scale|sum|spill|main) ' out | grep -vc 'comes first') == 4 ]]

run() {
    cat >spec.rv
    exits 0 rvtrace --spec spec.rv --events -- ./app
}
run <<'SPEC'
event named(v: i64) = call Conn::name(_, _, n) let v = n
event scaled(v: f64) = call scale(_, by: f64) let v = by
event summed(v: i64) = call sum(_, first) let v = first
event spilled(v: i64) = call spill(_, _, _, _, _, _, _, b) let v = b
event any(v: i64) = return app:"s????"(..) -> r if function == "spill" let v = r
event levelled(v: i32) = set level -> v
event flagged(v: i32) = set flags -> v
event rated(v: f64) = set ratio -> v
SPEC
says 'named\(v = 4\)' 'scaled\(v = 2.5\)' 'summed\(v = 7\)' 'spilled\(v = 12\)' 'any\(v = 9\)'
says 'levelled\(v = -1\)' 'flagged\(v = 255\)' 'rated\(v = 0.5\)'
never_says 'cannot probe'

run <<'SPEC'
event scaled(v: f64) = call scale(_, by) let v = by
event spilled(v: i64) = call spill(_, _, n) let v = n
event done(v: i64) = return scale(..) -> r let v = r
SPEC
says '`scale` .*no integer argument number 2' '`x: f64`' '`spill` .*number 3' '`scale` .*returns nothing' 'saw 0 events|nothing was watched'
