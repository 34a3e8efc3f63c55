// A class that cannot be copied is passed by reference, and a constructor from a namesake copies nothing.
// build: c++ -O2 -g
// rv: event seen(n: i64) = call uncopyable(_, m) let n = m + 0 | call converted(_, _, m) let n = m + 0
// events: seen(-1) seen(-2)
// backends: auto
#include "case.h"
struct Moving { long a, b; Moving &operator=(Moving &&) = default; };
namespace old { struct Point { long x, y; }; }
struct Point { long x, y; Point(const old::Point &from) : x(from.x), y(from.y) {} };
PROBED void uncopyable(Moving, int n) {}
PROBED void converted(Point, int n) {}
int main() { uncopyable({1, 2}, -1), converted(old::Point{1, 2}, -2); }
