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
