# shellcheck shell=bash
# finds BODY [MESSAGE]...: a property with this body gets exactly these findings.
finds() {
    echo 'event a(x) event b(x) event flag(on: bool)' >events.rv
    echo "import \"events.rv\" property p { $1 }" >spec.rv
    exits 0 rvtrace lint spec.rv
    printf '%s\n' "${@:2}" | diff -B - <(sed -En 's/^(warning|note): /\1 /p' err | tr -d '`')
}
never_fails='warning p can never fail'
at_the_end='note p can never be decided before the trace ends'
shadowed='warning this transition is never taken'

finds 'state s { a(_) -> t } state t { b(_) -> s } state u { a(_) -> { b(_) -> s } }' 'warning the state u is never reached'
finds 'state s { a(_) -> s  a(1) -> t  b(_) -> error } state t { }' "$shadowed" 'warning the state t is never reached'
finds 'state s { a(1) -> s  a(_) -> error }'
finds 'state s { flag(true) -> s  flag(false) -> error  flag(_) -> s }' "$shadowed"
finds 'state s { a(n) if n > 1 -> s  a(n) if n > 1 -> ok }' "$shadowed"
finds 'state s { a(n) if n > 1 -> s  a(n) if n > 0 -> ok }'
finds 'for each x, y state s { a(x) -> s  a(y) -> error }'
finds 'skip state s { a(n) if n > 1 -> s }' "$never_fails"
finds 'pending state s { a(n) if n > 1 -> s }' 'warning p always fails'
finds 'state s { a(_) -> t  b(_) -> s } pending state t { a(_) -> t  b(_) -> s }' "$at_the_end"

finds 'match a(_)*' "$never_fails"
finds 'match a(_)* alphabet b(_)'
finds 'never a(_) & b(_)' "$never_fails"
finds 'for each x match a(x) & b(x)' 'warning p always fails, for every binding'
finds 'for some x match a(x)*'
finds 'for at least 0% of x never a(x)' "$never_fails"

finds 'assert eventually a(_) and always not a(_)' 'warning p always fails'
finds 'assert always (a(_) implies eventually b(_))' "$at_the_end"
finds 'assert always (a(_) implies eventually b(_)) semantics ltl3' 'warning p can never be decided'
finds 'assert eventually a(_) alphabet b(_) semantics ltl3' "$never_fails"
finds 'assert always a(_) alphabet b(_) semantics strong' 'warning p always fails'
finds 'assert always not a(_) assuming eventually b(_) and always not b(_)' 'warning p assumes what no trace can do'

finds 'assert always forall x . a(x) implies eventually b(x)' "$at_the_end"
finds 'assert always forall x . a(x) implies eventually b(x) semantics ltl3' 'warning p can never be decided'
finds 'assert always forall x . a(x) implies eventually[0, 1s] b(x)'
finds 'assert always forall x . a(x) and b(x) implies a(x)' "$never_fails"
finds 'assert eventually exists x . a(x) and not a(x)' 'warning p always fails'
finds 'assert always forall x . a(x) implies once b(x)'
finds 'assert always forall x . a(x) implies once (b(x) and next a(x))' \
    'warning p keeps every event of its slice, so it slows down as the trace grows'

anything='is not quantified, so it matches anything'
finds 'for each fd never a(fd); b(fdd)' "warning fdd $anything"
says 'did you mean .fd.\?'
finds 'never a(x); b(x)' "warning x $anything" "warning x $anything"
says 'add .for each x.'
finds 'assert always forall file . a(file) implies once b(fiel)' "warning fiel $anything"
says 'did you mean .file.\?'
finds 'never a(_first); b(_)'
finds 'for each fd state s { a(fd) -> t } state t { b(fdd) -> s }' "warning fdd $anything"
finds 'for each fd state s { a(fd) -> t } state t { b(size) -> s }'
finds 'for each fd state s { a(fd) -> t } state t { b(fdd) if fdd > 0 -> s }'

narrow='warning this always ends before the implies'
finds 'assert always a(_) implies next b(_)' "$narrow"
finds 'assert always (a(_)) implies next b(_)' "$narrow"
finds 'assert always a(_) and a(1) implies next b(_)' "$narrow"
finds 'assert (always a(_)) implies next b(_)'
finds 'assert always (a(_) implies next b(_))'

finds 'never a("404")' 'warning the string "404" never matches a CSV field here'
finds 'never a("true")' 'warning the string "true" never matches a CSV field here'
finds 'never a("007") | a("text") | a(404)'
echo 'event reply(code: str) property p { never reply("404") }' >typed.rv
exits 0 rvtrace lint --strict typed.rv

echo 'event a(x) property p { fact f(x)  fact g(x)  rule a(x) do add f(x)  rule a(x) if g(x) -> error }' >facts.rv
exits 0 rvtrace lint facts.rv
says 'no rule adds the fact .g.'
never_says 'the fact .f.'
echo 'event a(x) property p { state s { a(_) if time > 1 -> error } }' >time.rv
exits 125 rvtrace lint time.rv
says 'only a .rule. can read'
