# shellcheck shell=bash
# DejaVu's logs: what counts as a step, which values are equal, and where times come from.

# violations SPEC LOG: prints the events at which there is one.
violations() {
    exits 66 rvtrace check --spec "$1" --format json "$2"
    grep -oP '"event_index":\K\d+' out | xargs
}

echo 'prop adjacent : Forall x . b(x) -> @a(x)' >adjacent.qtl
printf '%s\n' event,time 'a title' a,1 time,9 b,1 a,2 '' b,2 a,3 shutdown b,3 a,007 b,7 a,1.0 b,1 'a,"5"' b,5 >run.csv
[[ $(violations adjacent.qtl run.csv) == '5 10 12 14' ]]
printf '\xef\xbb\xbf' | tee windows.QTL >windows.csv
sed 's/$/\r/' adjacent.qtl >>windows.QTL
sed 's/,/;/; s/$/\r/' run.csv >>windows.csv
[[ $(violations windows.QTL windows.csv) == '5 10 12 14' ]]
printf '%s\n' '{"event":"a","args":[1]}' '{"event":"c","args":[1]}' '{"event":"b","args":[1]}' >run.jsonl
[[ $(violations adjacent.qtl run.jsonl) == 3 ]]

echo 'prop up : !(work("3") & [shutdown, startup))' >up.qtl
printf '%s\n' startup work,3 shutdown work,3 work,03 startup work,3 >run.csv
[[ $(violations up.qtl run.csv) == 4 ]]

echo 'prop small : Forall x . a(x) -> x < 10' >small.qtl
printf '%s\n' a,007 a,9.5 a,010 a,-20 >run.csv
[[ $(violations small.qtl run.csv) == 3 ]]
printf '%s\n' a,1 a,1,2 >run.csv
exits 125 rvtrace check --spec small.qtl run.csv
says 'run.csv:2: .a. takes 1 value, but has 2'

echo 'prop paced : Forall x . b(x) -> P[<=5] a(x) & P[>1] a(x)' >paced.qtl
for start in 0 1800000000000 1800000000000000000; do
    printf '%s\n' "a,x,$start" "b,x,$((start + 1))" "b,x,$((start + 2))" "b,x,$((start + 5))" "b,x,$((start + 6))" >run.timed.csv
    [[ $(violations paced.qtl run.timed.csv) == '2 5' ]]
done
cp run.timed.csv run.csv
exits 125 rvtrace check --spec paced.qtl run.csv
says 'has a time bound, but this log has no times'
printf '%s\n' a,x,1 b,x >run.timed.csv
exits 125 rvtrace check --spec paced.qtl run.timed.csv
says 'run.timed.csv:2: the row ends with .x.'
printf '%s\n' a,x,10 c,13 b,x,4 >run.timed.csv
exits 0 rvtrace check --spec paced.qtl run.timed.csv
prints 'time goes back at run.timed.csv:3'

exits 0 rvtrace lint --strict adjacent.qtl paced.qtl
printf '%s\n' 'events a, spare' 'prop p : a' >spare.qtl
exits 0 rvtrace lint spare.qtl
says 'no property uses the event .spare.'

# Ticks have no unit.
printf '%s\n' a,x,10 b,x,100 >run.timed.csv
exits 66 rvtrace check --spec paced.qtl run.timed.csv
prints 'line 2, at 100: b.x.'
echo 'prop paced : Forall x . b(x) -> P[<=50ms] a(x)' >unit.qtl
exits 125 rvtrace check --spec unit.qtl run.timed.csv
says 'unit.qtl:1: this bound has a unit'

# A property that orders a column makes no values equal for another.
echo 'prop known : Forall x . a(x) -> P b(x)' | tee known.qtl | cat - small.qtl >both.qtl
printf '%s\n' b,007 a,7 >run.csv
exits 125 rvtrace check --spec both.qtl run.csv
says 'run.csv:1: .007. is a number to a property that orders it'
printf '%s\n' b,7.5 a,7.5 b,name a,7 >run.csv
[[ $(violations both.qtl run.csv) == 4 ]]
echo 'prop other : !a("7.5")' >>both.qtl
exits 125 rvtrace check --spec both.qtl run.csv
says '.7.5. is a number to a property'

# Other names are steps, however they look.
printf '%s\n' b,1 B,2 'a;2' a,1 >run.csv
exits 0 rvtrace check --spec known.qtl --strict run.csv
prints '^known +true' 'is another event'

# Digits are text where a parameter is.
echo 'event a(x: str)' >typed.rv
printf '%s\n' 'prop p : !a("7")' 'prop q : Forall x . a(x) -> !(x = "7")' >seven.qtl
printf '%s\n' a,07 a,7 | exits 66 rvtrace check --spec typed.rv --spec seven.qtl -
prints '^p +false .1 violation' '^q +false .1 violation'
printf '%s\n' 'log|x' b,1 a,2 >run.csv
[[ $(violations known.qtl run.csv) == 3 ]]
