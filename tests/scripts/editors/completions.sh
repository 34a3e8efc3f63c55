# shellcheck shell=bash
for shell in zsh fish; do
    exits 0 rvtrace completions $shell
    prints 'spec.*locks races .* auto' 'on-deadlock'
done
# These show that what is mended in their scripts is still there to mend.
prints 'not __fish_seen_subcommand_from check .*" -l backend'
exits 0 rvtrace completions zsh
prints '^ +_normal$' 'case .line\[1\] in'
never_prints "line\[2\]|^'::command -- The program and its"
exits 125 rvtrace completions csh

rvtrace completions bash >rvtrace.bash
touch local.rv 'my spec.rv' trace.csv
# offers WORD...: prints what the function offers for the last word.
offers() {
    bash -c 'source ./rvtrace.bash; COMP_WORDS=(rvtrace "$@") COMP_CWORD=$#
        $(complete -p rvtrace | grep -o "_rvtrace\w*") rvtrace "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" 2>/dev/null
        printf "%s\n" "${COMPREPLY[@]}"' bash "$@" | sort -u | paste -sd,
}
[[ $(offers --on-d) == --on-deadlock && $(offers lin) == lint && $(offers check --pre) == --prefix ]]
[[ $(offers --backend e) == ebpf && $(offers --backend = p) == ptrace && $(offers specs he) == heap ]]
[[ $(offers --spec lo) == local.rv,locks && $(offers check --spec my) == 'my spec.rv' ]]
[[ $(offers --strict -- rvtrac) == rvtrace && $(offers --pid t) == t ]]
# With no offer, bash completes files.
[[ -z $(offers check '') && -z $(offers -- ./app --on-d) ]]
