# shellcheck shell=bash
# A recording is private, and takes the place of nothing but an older one of a run that started.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

echo old >run.rec
chmod 666 run.rec
exits 127 run --record run.rec -- ./missing
[[ $(cat run.rec) == old && -z $(find . -name '.rvtrace*' -o -name '*.partial') ]]

(umask 0 && exits 0 run --record run.rec -- sh -c './handles; ls -a . /proc/self/fd/* -l || true')
never_prints '\.rvtrace|-> .*run\.rec'
[[ $(stat -c %a run.rec) == 600 ]]

echo data >data
ln -s handles.rv link
for used in handles link data report; do
    exits 125 run --output report --record $used -- ./handles data
    says 'the recording would overwrite'
done
[[ $(cat data) == data ]]
cmp handles.rv "$TESTS/specs/handles.rv"

exits 125 run --record missing/run.rec -- touch ran
says 'cannot write the recording .missing/run\.rec.'
[[ ! -e ran ]]
