# shellcheck shell=bash
{ seq 50000 | sed 's/.*/open,a,&\nclose,&/' && echo read,7; } >run.csv
exits 66 check --format json run.csv
prints '"event_index":100001'
mv out expected
for compress in gzip zstd pzstd; do
    $compress -c <run.csv >packed
    exits 66 check --format json packed
    sed s/run.csv/packed/g expected | diff - out
    exits 66 check --format json - <packed
    sed 's/run.csv/<stdin>/g' expected | diff - out

    head -c 30000 packed | exits 125 check -
    says '^error: <stdin>:[0-9]+: cannot read it' 'help:'
    [[ ! -s out ]]
done
