# shellcheck shell=bash
# The names of the library give way to a user's, wherever those are declared, and its own uses of them do not change.
printf 'event before(x)\nevent next(x)\ndef occurs(x) = eventually before(x)\nconst start = 1\n' >mine.rv
cat >uses.rv <<'END'
import scopes
import "mine.rv"
event after(x)
def in_scope(x) = after(x)
property p { assert occurs(start) and leads_to(before(1), next(1), after_until(in_scope(1), after(2))) }
END
exits 0 rvtrace lint --strict uses.rv scopes
printf 'after,1\nbefore,1\nnext,1\nafter,2\n' | exits 0 rvtrace check --spec uses.rv -
printf 'after,1\nbefore,1\nafter,2\nnext,1\n' | exits 66 rvtrace check --spec uses.rv -
prints 'event 3'

# It adds nothing to what is probed.
echo 'event opened() = call open(..)  property p { never opened() }' >plain.rv
rvtrace explain --spec plain.rv -- true >without
rvtrace explain --spec plain.rv --spec scopes -- true | diff without -

# A pattern starts at the event of its use, and is refused where its scope cannot.
asserts() {
    echo "import scopes  event a(x)  event b(x)  property p { assert $1 }" >p.rv
    printf '%s\n' "${@:3}" | exits "$2" rvtrace check --spec p.rv -
}
asserts 'always forall x . a(x) implies occurs(b(x), globally)' 66 b,1 a,1
asserts 'always forall x . a(x) implies occurs(b(x), globally)' 0 a,1 b,1
asserts 'always (a(1) implies precedes(a(2), b(2), globally))' 66 a,2 a,1 b,2
asserts 'absent(b(1), globally) and a(1)' 0 a,1
asserts 'always (a(1) implies absent(b(1), during(a(2), b(2))))' 66 a,2 a,1 b,1
asserts 'forall x . occurs(a(x), before(b(x)))' 66 b,1
for formula in 'next absent(b(1), before(a(2)))' 'absent(occurs(b(1), after(a(2)) and true), globally)'; do
    asserts "$formula" 125 a,1
    says 'its scope counts from the first' 'p.rv:1'
done
echo 'event a()  property p { assert absent(a(), globally) }' >p.rv
exits 125 rvtrace check --spec p.rv /dev/null
says 'write .import scopes.'
