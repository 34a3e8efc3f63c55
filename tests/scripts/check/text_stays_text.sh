# shellcheck shell=bash
cat >spec.rv <<'SPEC'
event say(words)
property silent { for each w never say(w) report "{w} is said" }
SPEC
printf 'say,"\e[2J\nerror: \xe2\x80\xae"\n\e]0;x\a\n' >$'run\e[1m.csv'
for format in text json; do
    exits 66 rvtrace check --spec spec.rv --format $format run*.csv
    prints '\[2J\\nerror: '
    never_prints $'[\e\a]|\xe2\x80\xae|^error: '
done
printf 'read,\e[2J\n' | exits 125 check -
says '\\u\{1b\}\[2J'
