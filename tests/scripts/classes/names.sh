# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# A class has one name however the program was built, whether its lock is wanted or held.
order_of() {
    exits 0 rvtrace --save-graph app.graph -- ./app
    never_says 'no class'
    exits 0 rvtrace graph --format spec app.graph
}
for flags in -O0 -O2 '-O2 -static -gdwarf-4'; do
    # shellcheck disable=SC2086
    cc $flags -g -w -pthread -I"$TESTS/cases" "$TESTS/programs/classes.c" -o app
    order_of
    [[ $(sed -n 's/^lock order outer < //p' out | xargs) == "Queue.guard account.history account.mutex banks[].mutex \
bucket.lock cache.mutex indirect.mutex modern.mutex nested.inner.mutex node.mutex pet.mutex pointed tailed.second" ]]
done
for flags in -O0 -O2; do
    c++ -std=c++17 $flags -g -pthread "$TESTS/programs/classes.cc" -o app
    order_of
    # shellcheck disable=SC2016
    [[ $(sed -n 's/^lock order outer < \(.*\) < inner$/\1/p' out | xargs) == 'Base.mutex < Derived.own Index.mutex '\
'Journal.mutex Plain.mutex `Queue<int>.mutex` Server.mu_ Shard.mutex bank::Account.mutex' ]]
done
cp out order.rv
exits 0 rvtrace --strict --spec order.rv -- ./app
printf 'import locks\nlock order inner < Account.mutex\nlock order inner < Queue.mutex' >order.rv
exits 66 rvtrace --spec order.rv -- ./app
says '`inner` is taken while `bank::Account.mutex` is held' '`Queue<int>.mutex` is held' '2 errors'
strip app
exits 0 rvtrace --save-graph app.graph -- ./app
says 'some locks have no class of their own'

# Static variables of one name are different classes.
for name in one two; do
    echo "#include <pthread.h>
static pthread_mutex_t lock;
void $name(int take) { (take ? pthread_mutex_lock : pthread_mutex_unlock)(&lock); }" >$name.c
done
echo 'void one(int), two(int); int main(void) { one(1); two(1); two(0); one(0); }' >main.c
cc -g -pthread one.c two.c main.c -o app
order_of
prints '^lock order `lock@one.c` < `lock@two.c`$'
