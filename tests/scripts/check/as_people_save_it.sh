# shellcheck shell=bash
# Lines may move, but nothing else.
result() {
    exits 66 check --format json -
    sed -E 's/"line":[0-9]+//g' out
}
printf '%s\n' time,event,file,handle 0.5,open,a,1 1.25,seek,,1 2,close,,1 2.5,read,,1 >header.csv
printf '%s\n' open,a,1 seek,1 close,1 read,1 >plain.csv
for clean in header.csv plain.csv; do
    result <$clean >expected
    grep -q '"event_index":4' expected
    for change in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/,/;/g; s/\./,/' 's/,/\t/g' 's/,/, /g' 's/[^,]+/"&"/g' 's/$/,,\n,,,\n/' \
        '1s/^/Run 7 of the tests\n\n/' '1s/^/sep=;\n/; s/,/;/g' '/event/s/.*/\U&/'; do
        sed -E "$change" $clean | result | diff expected -
    done
    tr '\n' '\r' <$clean | result | diff expected -
    head -c -1 $clean | result | diff expected -
    iconv -t UTF-16 $clean | result | diff expected -
done
