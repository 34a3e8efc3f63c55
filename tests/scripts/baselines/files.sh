# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Damaged baselines are refused with their line, and saving one destroys nothing.
echo read,1 >trace.csv
exits 0 check trace.csv --save-baseline good
cp good copy

sed 's/$/\r\n/' good | iconv -t UTF-16 >windows
cat good good >joined
for file in windows joined; do
    exits 0 check trace.csv --baseline $file
    never_prints 'not seen'
done
exits 66 check - --baseline joined <<<$'read,1\nread,2'

refused() {
    exits 125 check trace.csv --baseline "$1"
    says "$2"
}
refused missing 'cannot read the baseline `missing`: No such file'
refused /dev/null '/dev/null:1: this is no baseline'
refused trace.csv 'trace.csv:1: this is no baseline'
sed 's/"version":1/"version":2/' good >later
refused later 'later:1: the baseline has format 2, and this rvtrace reads format 1'
head -c -9 good >short
refused short 'short:2: the entry is damaged: EOF'
sed 's/"read"/"close"/' good >edited
refused edited 'edited:2: the entry has been changed'
sed '2i <<<<<<< HEAD' good >conflict
refused conflict 'conflict:2: this is the marker of a merge conflict'
exits 0 check trace.csv --save-baseline conflict
cmp conflict good

: >empty
for options in '--save-baseline trace.csv' '--save-baseline later' '--save-baseline nowhere/new' '--save-baseline .' \
    '--baseline good --output good' '--save-baseline new --output new' '--suppressions empty --save-baseline empty'; do
    # shellcheck disable=SC2086 # They are several words.
    exits 125 check trace.csv $options
done
exits 125 rvtrace --baseline good --record good -- true
exits 125 rvtrace --baseline good --save-graph good -- true
exits 125 rvtrace --save-baseline made -- sh -c 'echo data >made'
[[ $(<made) == data && $(<trace.csv) == read,1 && ! -e new ]]

# A run that did not start, or did not get to its end, leaves the old one.
exits 127 rvtrace --save-baseline good -- ./missing
exits 125 check - --save-baseline good <<<$'close,1,2,3\n'
exits 125 rvtrace --save-baseline good --output /dev/full -- true
cmp good copy
exits 3 rvtrace --save-baseline empty -- sh -c 'exit 3'
exits 66 check trace.csv --baseline empty
