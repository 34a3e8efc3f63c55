# shellcheck shell=bash
# Names and values stay text, a run that breaks a proposal after a gap removes it, and bad input is refused.
cat >events.rv <<'END'
event `get {x} "\\ \``(`a b`, null)
event if(`a b`)
END
for id in 1 2 3 4; do
    printf '{"event":"get {x} \\"\\\\ `","args":["} property %s {",0]}\n{"event":"if","args":["} property %s {"]}\n' $id $id
done >odd.jsonl
mkdir elsewhere
exits 0 rvtrace mine --spec events.rv --output elsewhere/odd.rv odd.jsonl
exits 0 rvtrace lint --strict elsewhere/odd.rv
[[ $(grep -c property elsewhere/odd.rv) == 1 ]]
head -1 odd.jsonl | exits 66 rvtrace check --spec elsewhere/odd.rv -
prints 'object \} property 1 \{ never gets its .if.'

echo 'event open(f) event use(f) event close(f)' >events.rv
printf 'open,%s\nuse,%s\nclose,%s\n' a a a b b b c c c >good.csv
printf 'missing:4\nuse,z\n' >bad.csv
exits 125 rvtrace mine --spec events.rv good.csv bad.csv
says 'left out .f_lifecycle.' 'support no lifecycle'
exits 125 rvtrace mine --spec events.rv --min-support 4 good.csv
exits 125 rvtrace mine good.csv
says 'is no recording' '--spec'
exits 125 rvtrace mine --spec events.rv --output good.csv good.csv
says 'would overwrite'
echo 'open,a,b' | exits 125 rvtrace mine --spec events.rv good.csv -
says '<stdin>:1: '
exits 125 rvtrace mine --spec events.rv --min-support 0 good.csv
says '1 or more'
sed 1s/a/NA/ good.csv | exits 125 rvtrace mine --spec events.rv -
says 'of the 4 objects called .f., .*.close. never came to 1'
echo OPEN,d | cat good.csv - | exits 0 rvtrace mine --spec events.rv -
[[ $(grep -c '<stdin>:10: .OPEN. looks like .open.' err) == 1 ]]

# Only what can be mined again is replaced.
exits 125 rvtrace mine --spec events.rv --output bad.csv good.csv
says 'the spec would overwrite .bad.csv., which is not a spec'
grep -q missing bad.csv
ln -s mined.rv elsewhere/link.rv
umask 022
for _ in new again; do
    exits 0 rvtrace mine --spec events.rv --output elsewhere/link.rv good.csv
    [[ -L elsewhere/link.rv && $(stat -c %a elsewhere/mined.rv) == 644 ]]
done
echo '// Reviewed.' >>elsewhere/mined.rv
exits 125 rvtrace mine --spec events.rv --output elsewhere/mined.rv good.csv
grep -q Reviewed elsewhere/mined.rv
exits 125 rvtrace mine --spec events.rv --output nowhere/mined.rv good.csv
says 'cannot write the spec'
