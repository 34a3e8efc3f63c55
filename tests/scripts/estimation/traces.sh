# shellcheck shell=bash
# Each way to say that events are missing gives the same estimate, which is no violation. Bad models are refused.
cat >files.rv <<'END'
event open(f) event use(f) event close(f)
property files { for each f  match (open(f); use(f)*; close(f))* }
property small { state any { use(f) if f != 0 -> any } }
END
awk 'BEGIN { for (f = 1; f <= 50; f++) print "open," f "\nuse," f (f % 10 ? "\nclose," f : "") }' >whole.csv
exits 0 rvtrace learn --spec files.rv --output files.model whole.csv
says '.small. can have no estimate'
estimate() { exits "$1" rvtrace check --spec files.rv --model files.model "${@:2}"; }

printf 'open,1\nmissing:4\nclose,2\n' | estimate 0 -
prints '^files  unknown, and held with probability 0\.[5-9].*f = 1' '^small  unknown, and has no estimate'
grep '^files ' out >expected
printf 'event,pid,f\nopen,7,1\nmissing:1,7,\nmissing:3,7,\nclose,7,2\n' >header.csv
for gap in '{"event":"missing:4"}' '{"type":"blind_spot","kind":"unknown_past","missing":4}'; do
    printf '%s\n' '{"event":"open","f":1}' "$gap" '{"event":"close","f":2}' | estimate 0 -
    grep '^files ' out | diff expected -
done
estimate 0 header.csv
grep '^files ' out | diff expected -
estimate 0 --format json header.csv
prints '"estimates":\{"files":\{.*"bindings":\{"f":1\}.*"small":\{"probability":null'
printf 'missing:4\nclose,2\nclose,2\n' | estimate 66 -
never_prints probability
printf 'open,1\nmissing:2\nmissing:3\n' | exits 66 rvtrace check --strict --format json --spec files.rv -
prints 'the trace lacks 5 events' '"lost":5' '"caveats":1'
echo missing:some | estimate 125 -
says 'has no count'

printf 'use,1\nclose,2\nclose,2\n' >sample.csv
estimate 0 --sampled 10% sample.csv
prints '^files  unknown, and held with probability'
exits 125 rvtrace check --spec files.rv --sampled 10% sample.csv
says 'needs --model'
estimate 125 --sampled 0% sample.csv

cp files.model before.model
exits 125 rvtrace learn --spec files.rv --output files.model whole.csv header.csv
says 'header.csv. lacks some events'
estimate 125 --output files.model header.csv
cmp files.model before.model
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' before.model; } >files.model
estimate 0 header.csv
exits 125 rvtrace learn --spec files.rv --output sample.csv whole.csv
says 'the model would overwrite .sample.csv., which is not a model'
grep -q '^use,1' sample.csv
echo OPEN,51 | cat whole.csv - | exits 0 rvtrace learn --spec files.rv --output files.model -
says ':146: .OPEN. looks like .open.'
[[ $(stat -c %a files.model) == 600 ]]
refuses() { estimate 125 header.csv && says "cannot use the model .files.model.: $1"; }
head -c -9 before.model >files.model && refuses 'it is damaged'
sed 's/"events":145/"events":146/' before.model >files.model && refuses 'it is damaged'
sed 's/"rvtrace_model":1/"rvtrace_model":99/' before.model >files.model && refuses 'it has format 99'
cp whole.csv files.model && refuses 'it is no model'

# A model of the first version opens for ever.
cp "$TESTS/scripts/estimation/version_1.model" files.model
estimate 0 header.csv
grep '^files ' out | diff expected -
sed -i 's/use(f)\*/use(f)?/' files.rv && refuses 'it is of another spec'
