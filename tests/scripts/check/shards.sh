# shellcheck shell=bash
# Shards and threads find what one check finds, and shards that do not make up a check never pass.

cat >spec.rv <<'END'
event open(file)  event read(file, size: u32)  event close(file)
property closed { for each f  match (open(f); read(f, _)*; close(f))* }
property bounded { for each f  let total = sum(n . read(f, n))  assert always total < 300 }
property soon { for each f  assert always (open(f) implies eventually[0, 200s] close(f)) }
property some { for some f  match open(f); read(f, _) }
property fine { for each f  never read(f, 1000) }
property reads { let all = count(read(_, _))  answer all }
property opens { let all = count(open(_))  answer all }
END
awk 'BEGIN {
    print "time,event,file,size"
    for (i = 0; i < 12000; i++) {
        file = int(i / 30) * 10 + i % 10; step = int(i / 10) % 3
        if (i % 97) print i "," (step == 0 ? "open" : step == 1 ? "read" : "close") ",/srv/data/" file "," i % 303
    }
}' >run.csv
json() { rvtrace check --spec spec.rv --format json "$@"; }
findings() { grep -v '^{"type":"summary"' "$1" | sort; }
summary() { tail -1 "$1" | python3 -c 'import json, sys; s = json.load(sys.stdin); print(s["events"], s["errors"], sorted(s["verdicts"].items()))'; }

exits 66 json --jobs 1 --output whole.json run.csv
exits 66 json --jobs 3 run.csv
cmp out whole.json
for number in 1 2 3; do
    exits 66 json --shard $number/3 --jobs $number --output $number.json run.csv
done
exits 66 rvtrace report --format json 3.json 1.json 2.json
[[ $(findings out) == "$(findings whole.json)" && $(summary out) == "$(summary whole.json)" ]]

# A bad record stops every thread.
(cat run.csv && echo '5,open,late') >bad.csv
exits 125 json --jobs 1 bad.csv
mv out whole.json
exits 125 json --jobs 3 bad.csv
cmp out whole.json

printf 'open,a,0x10\nclose,0x10\n' >clean.csv
printf 'open,a,0x20\nclose,0x20\n' >other.csv
cp "$TESTS/specs/files.rv" moved.rv
sed 's/pending "[^"]*"//' moved.rv >lax.rv
check --format json --shard 1/2 clean.csv >1.json
rvtrace check --spec moved.rv --format json --shard 2/2 - <clean.csv >2.json
exits 0 rvtrace report 1.json 2.json
prints 'no violations; read 2 reports, of 2 events'
exits 0 check --shard 2/2 clean.csv
prints 'shard 2 of 2: no violations'

# is_no_check FAULT REPORT...
is_no_check() {
    exits 125 rvtrace report --format json "${@:2}"
    says "$1"
    prints '"only_when_open":"unknown"' "no verdict: .*$1"
}
is_no_check 'shard 2 of 2 is missing' 1.json
is_no_check 'shard 2 of 2 is repeated' 1.json 2.json 2.json
is_no_check 'differ in their trace' 1.json <(check --format json --shard 2/2 other.csv)
is_no_check 'differ in their spec' 1.json <(rvtrace check --spec lax.rv --format json --shard 2/2 clean.csv)
is_no_check 'differ in how many' 1.json <(check --format json --shard 2/3 clean.csv)
is_no_check 'differ in --prefix' 1.json <(check --format json --shard 2/2 --prefix clean.csv)
is_no_check 'does not say which shard' 1.json <(sed 's/"number":2/"number":3/' 2.json)

for shard in 0/2 3/2 1/0 2 a/b 1/99999999999; do
    exits 125 check --shard $shard clean.csv
    says 'invalid value'
done
exits 125 check --shard 1/2 --max-memory 64M clean.csv
says 'cannot be used with'
exits 125 rvtrace check --spec locks --shard 1/2 clean.csv
says 'only properties are checked in shards'
