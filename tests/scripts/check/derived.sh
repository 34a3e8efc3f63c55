# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# What cannot be derived is said clearly, and an old fact keeps its witness.
cat >echo.rv <<'END'
event ping(n) event pong(n)
property echo { rule ping(n) do emit pong(n)  rule pong(n) if n > 0 do emit pong(n + 1) }
END
exits 66 rvtrace check --spec echo.rv - <<<$'ping,0\nping,1\nping,1'
prints '^error\[echo\]: `pong` is emitted in a cycle that has not ended' '<stdin>:2' '1 error'
exits 125 rvtrace check --spec echo.rv - <<<'pong,0'
says 'the spec derives `pong`, so a trace cannot have it'
exits 125 rvtrace explain --spec echo.rv
says 'has no automaton, because it has rules'
exits 125 rvtrace --spec echo.rv -- true
says 'needs the event `ping`, which no program can raise'

echo 'event a() interval pair() = a() before a() property p { never pair() }' >pair.rv
exits 66 rvtrace check --spec pair.rv --strict - <<<$'a\na'
prints '`p` depends on times, but no record has a time'

echo 'event put(k, v) property once { fact has(k)  rule put(k, _) do add has(k)  rule put(k, _) if has(k) -> error }' >once.rv
{ seq -f 'put,a-long-key-%g,1' 2000; echo put,a-long-key-7,2; } | exits 66 rvtrace check --spec once.rv -
prints 'line 7: +put\(a-long-key-7, _\)' 'line 2001: put\(a-long-key-7, 2\)' '1 error'
