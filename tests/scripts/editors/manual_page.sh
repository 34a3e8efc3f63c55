# shellcheck shell=bash
command -v groff >/dev/null || ignore "needs groff: scripts/install-packages"
rvtrace man >rvtrace.1
exits 0 groff -man -ww -Tascii -P-cbou -rLL=400n rvtrace.1
[[ ! -s err ]]
prints '^NAME' '^EXIT STATUS' '^ +66 +An error was found' '^EXAMPLES' '^ +rvtrace -- \./app$'

# It has every command, and every option of each.
mapfile -t commands < <(rvtrace --help | awk '/^Commands/ { on = 1; next } !NF { on = 0 } on && $1 != "help" { print $1 }')
((${#commands[@]} > 10))
for command in '' "${commands[@]}"; do
    sed -n "/^\(OPTIONS\|   rvtrace $command\)\$/,/^ \{0,3\}[A-Za-z]/p" out | tail -n +2 >section
    [[ -z $command ]] || prints "^   rvtrace $command\$"
    rvtrace ${command:+"$command"} --help | awk '/^ +(-., )?--[a-z]/ { sub(/^ +(-., )?/, ""); sub(/[ [].*/, ""); print }' |
        while read -r option; do
            grep -q -- "$option" section
        done
done
