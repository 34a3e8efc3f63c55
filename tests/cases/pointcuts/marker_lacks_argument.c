// rv: event sold(price: i32) = call usdt:sold(_, price)
// rv: event lost() = call usdt:shp:sold()
// rv: property cheap { never sold(9) }
// expect: none
// caveats: it has only 1 argument
// caveats: did you mean `usdt:shop:sold`?
#include <sys/sdt.h>
int main(int argc, char **argv) { DTRACE_PROBE1(shop, sold, argc); }
