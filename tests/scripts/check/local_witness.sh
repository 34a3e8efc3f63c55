# shellcheck shell=bash
# The witness of a `never` with a local variable has the events of the value that matched.
echo 'event a(x)  event b(x)  property p { never exists x . a(x); any*; b(x) }' >p.rv
printf '%s\n' a,{1..6} b,2 | exits 66 rvtrace check --spec p.rv -
prints 'with x = 2' 'line 2: a.2.' 'line 7: b.2.'
never_prints 'a.[13-6].$'
