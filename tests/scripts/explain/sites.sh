# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
cat >app.c <<'CODE'
#include <stdio.h>
// No jump fits in `tiny`, which is one byte between two other functions.
__asm__(".text\n.irp name, before, tiny, after\n.globl \\name\n.type \\name, @function\n\\name: ret\n.size \\name, 1\n.endr");
void tiny(void);
long balance, first, second, third;
__attribute__((noipa)) long deposit(long amount) { return balance += amount; }
int main(void) {
    tiny();
    fclose(fopen("ran", "w"));
    return deposit(0);
}
CODE
cc -O2 -g app.c -o app
cat >spec.rv <<'SPEC'
event asked() = call deposit()
event paid(n) = return deposit(..) -> n
event small() = call tiny()
event changed() = set balance
event missing() = call depsit()
SPEC
address=$(nm app | sed -n 's/^0*\(.*\) T deposit$/0x\1/p')
exits 0 rvtrace explain --spec spec.rv -- ./app ignored
prints '^event asked: call deposit \(spec.rv:1\)$' "^  deposit  app\+$address  entry  inline jump: it is the cheapest$" \
    '^  deposit .* exit  inline jump' '^  tiny .* ptrace breakpoint: there is no room for a jump$' \
    '^  balance .* write  watchpoint' '`depsit` at spec.rv:5 matched no function' 'did you mean `deposit`' \
    '^sites: 4$' '^  2  inline jump' dlopen
[[ ! -e ran ]]

exits 0 rvtrace explain --spec spec.rv --backend ptrace -- ./app
prints '^  3  ptrace breakpoint: it was asked for$'
never_prints 'inline jump'
exits 0 rvtrace explain --spec spec.rv --backend inline -- ./app
prints '^cannot be probed: there is no room for a jump$' '^  tiny  app  for `small`$' 'help: use `--backend auto`' '^not probed: 2$'

# A run leaves out the same, for the same reasons.
printf 'event read() = get first | get second\nevent written() = set third\n' >registers.rv
for options in '--spec spec.rv --backend inline' '--spec registers.rv'; do
    read -ra options <<<"$options"
    exits 0 rvtrace explain "${options[@]}" --format json --output sites.jsonl -- ./app
    exits 0 rvtrace "${options[@]}" --format json -- ./app
    unprobed=$(grep -oP '"unprobed":\{[^}]+\}' sites.jsonl)
    grep -qF "$unprobed" err
done
grep -q '"type":"site".*"at":"read","backend":"watchpoint","for":"event read"' sites.jsonl

exits 0 rvtrace explain -- ./app
prints '^lock mutex: call libc:pthread_mutex_lock \(locks.rv:' '^  pthread_mutex_lock  libc.so.6\+0x'
exits 0 rvtrace explain --spec auto -- ./app
prints '^lock mutex: '
never_prints 'matched no'

exits 125 rvtrace explain --spec spec.rv --format dot -- ./app
says 'sites cannot be drawn'
exits 125 rvtrace explain --spec spec.rv --format json
says 'add `-- PROGRAM`'
exits 125 rvtrace explain --spec spec.rv --output app -- ./app
says 'would overwrite'
exits 125 rvtrace explain --spec spec.rv -- ./missing
says 'no such program'
