# shellcheck shell=bash
# Violations of different shards may look alike, and their merge has them all.
cat >spec.rv <<'END'
event open(x: i32)  event close(x: i32)
property closed { for each x  match (open(x); close(x))* }
property fine { for each x  never close(x) }
END
# After a gap, one shard has all the slices of that process.
printf '%s\n' event,pid,x open,1,{6,7,8} missing:1,2, open,2,{6,7,8} >run.csv
for number in 1 2; do
    exits 66 rvtrace check --spec spec.rv --format json --shard $number/2 --output $number.json run.csv
done
exits 66 rvtrace check --spec spec.rv run.csv
grep -E '^(closed|fine) ' out >table
exits 66 rvtrace report 2.json 1.json
prints '^closed +false \(6 violations, 5 shown\)$' '^rvtrace: 6 errors'
grep -E '^(closed|fine) ' out | cmp - table

# Even findings that are the same in every field are two, unless their shard is the same too.
sed 's/"number":1/"number":2/' 1.json >twin.json
exits 66 rvtrace report 1.json twin.json
prints '^rvtrace: 6 errors'
exits 66 rvtrace report 1.json twin.json twin.json 1.json
prints '^rvtrace: 6 errors.* repeated'
