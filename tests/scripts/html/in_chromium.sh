# shellcheck shell=bash
# In a browser, a program's text runs nothing, loads nothing and shows as text; and 1,000 findings can be filtered.
command -v chromium >/dev/null || ignore 'needs chromium'
here=$TESTS/scripts/html
source="<img src=file onerror='ran=1'>.c"
sed $'s/CONTROLS/\e[2J\u202e\u200f/' "$here/hostile.c" >"$source"
cc -O1 -g -w -pthread "$source" -o hostile
watch() {
    exits 66 rvtrace --spec locks --spec "$TESTS/specs/handles.rv" --profile-locks=0s --format html --output "$@"
}
watch source.html -- ./hostile '<img src=argument>'

objcopy --strip-debug --redefine-sym 'first=</text></svg><img src=lock>' \
    --redefine-sym $'second=<script>ran=1</script>\u202e' --redefine-sym 'nest=<image href=function />' hostile renamed
watch names.html -- ./renamed

{ cat "$TESTS/specs/files.rv" && echo 'event stray(n) property tidy { severity warning for each n never stray(n) }'; } >many.rv
{ seq 600 | sed 's/.*/open,file-&.txt,&/' && seq 400 | sed 's/^/stray,/'; } >many.csv
echo stray,1 | rvtrace check --spec many.rv --save-baseline known - >out
exits 66 rvtrace check --spec many.rv --baseline known --format html --output many.html many.csv
rm err

HOME=$PWD python3 -B "$here/pages.py"
