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
