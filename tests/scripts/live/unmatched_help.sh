# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# The help for a pointcut that matches nothing fits the cause.
cat >app.cc <<'CODE'
thread_local int per_thread;
namespace db { namespace { __attribute__((noipa)) int hidden(int n) { return per_thread = n; } } }
extern "C" void dropper() __asm__("_ZN50_$LT$app..Acc$u20$as$u20$core..ops..drop..Drop$GT$4drop17h0123456789abcdefE");
void dropper() {}
int main() { return db::hidden(0); }
CODE
c++ -O2 app.cc -o app
strip app -o bare

help_for() {
    echo "event e() = $2" >spec.rv
    exits 0 rvtrace --spec spec.rv -- "$1"
}
help_for ./app 'set per_thread'
says 'help: it is thread-local'
help_for ./app 'call db::hidden()'
says 'did you mean `db::\(anonymous namespace\)::hidden` in app\?'
help_for ./app 'call Acc::drop()'
says 'did you mean `<app::Acc as core::ops::drop::Drop>::drop` in app\?'
help_for ./app 'call nowhere_to_be_found()'
says 'if it was inlined'
for pointcut in 'call db::hidden()' 'set per_thread'; do
    help_for ./bare "$pointcut"
    says 'help: bare is stripped'
    never_says 'inlined'
done
