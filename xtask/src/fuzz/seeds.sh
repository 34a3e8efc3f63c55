#!/bin/bash
# seeds.sh RVTRACE FOLDER: makes sound inputs there from the repository's files, and lists the commands that read them.
set -euo pipefail
rvtrace=$1 root=$PWD
cd "$2"
mkdir -p seeds

# seed KIND FILE ARGUMENTS...: each of ARGUMENTS is a command line, with {} for the file.
seed() {
    for arguments in "${@:3}"; do
        printf '%s\t%s\t%s\n' "$1" "$2" "$arguments"
    done
}

run() {
    "$rvtrace" "$@" >/dev/null 2>&1 || [[ $? == 66 ]]
}

# copy_spec FILE: copies it to $spec, without comments, in which damage is wasted.
copy_spec() {
    spec=seeds/${1//\//-}
    sed '/^ *\/\//d' "$root/$1" >"$spec"
    seed spec "$spec" 'lint {}'
    seed lsp "$spec" 'lsp <{}'
}

seed_report() {
    for format in text json sarif junit "html $2"; do
        seed report "$1" "report --format $format {}" "report --format $format {} $1 {}"
    done
    seed report "$1" 'report --save-baseline /dev/null {}'
}

seed_recording() {
    seed recording "$1" "check $2 {}" "check $2 --events --format json --save-graph /dev/null {}" \
        "check $2 --format html {}" "export $2 --output /dev/null {}" 'mine {}'
    run check --format json --output "$1.json" "${@:3}" "$1"
    seed_report "$1.json" "$2"
}

for file in "$root"/specs/*.rv "$root"/tests/specs/*.rv "$root"/xtask/properties/* "$root"/language/tests/tour.rv; do
    copy_spec "${file#"$root/"}"
done

# The monitor's cases have traces in their comments. They run no commands, so `check` can be given damaged ones.
for file in "$root"/monitor-core/tests/cases/*/*; do
    copy_spec "${file#"$root/"}"
    sed -En 's/^\/\/ (trace|prefix|verdicts|violations|message|derived)[^:]*: (.*) =>.*/\2/p' "$file" | tr ' ' '\n' |
        sed -En 's/^(\w+)(\(([^)]*)\))?(@([0-9.]+))?$/\1|\3|\5/p' >records
    [[ -s records ]] || continue
    sed -E 's/\|[^|]*$//; s/\|$//; s/\|/,/' records >"$spec.csv"
    awk -F'|' '{ time += $3; gsub(/"/, "", $2); gsub(/[^,]+/, "\"&\"", $2)
                 printf "{\"event\":\"%s\",\"args\":[%s],\"time\":%s}\n", $1, $2, time }' records |
        sed -E 's/"(-?(0|[1-9][0-9]*)(\.[0-9]+)?)"/\1/g' >"$spec.jsonl"
    property=$(sed -En 's/^(property|prop) +(\w+).*/\2/p' "$spec" | tail -1)
    seed spec "$spec" "check --spec {} $spec.jsonl" "check --format html --spec {} $spec.jsonl" "explain --spec {} $property"
    seed trace-csv "$spec.csv" "check --spec $spec {}"
    seed trace-json "$spec.jsonl" "check --spec $spec {}" "check --format html --spec $spec {}"
done

printf '%s\n' 'event open(f: ptr) event use(f: ptr, n: f64) event close(f: ptr)' \
    'property files { for each f  match (open(f); use(f, _)*; close(f))* }' >seeds/files.rv
for f in {1..9}; do printf '%s\n' "open,0x$f" "use,0x$f,$f.5" "close,0x$f"; done >seeds/whole.csv
printf '%s\n' event,time,pid,tid,f,n open,0.5,7,8,1, missing:3,1,7,8,, 'use,2,7,9,"1",1e3' close,3,7,8,2, >seeds/gap.csv
printf 'time;event;f;n\r\n2024-02-29T10:00:00.5Z;open;1;\r\n2024-02-29 11:00:01+01:00;use;1;2,5\r\n' >seeds/dates.csv
run learn --spec seeds/files.rv --output seeds/files.model seeds/whole.csv
for trace in seeds/{whole,gap,dates}.csv; do
    seed trace-csv "$trace" 'check --spec seeds/files.rv --model seeds/files.model {}' 'mine --spec seeds/files.rv {}' \
        'learn --spec seeds/files.rv --output /dev/null {}'
done
seed model seeds/files.model 'check --spec seeds/files.rv --model {} '{seeds/gap.csv,'--sampled 10% seeds/whole.csv'}
run check --spec seeds/files.rv --model seeds/files.model --format json --events --output seeds/gap.json seeds/gap.csv
seed_report seeds/gap.json '--spec seeds/files.rv'
seed trace-json seeds/gap.json 'check --spec seeds/files.rv --model seeds/files.model {}'

printf '%s\n' 'T0|fork(T1)|0' T1\|{'acq(A)|1','req(B)|2','acq(B)|2','w(V)|3','rel(B)|4','rel(A)|5'} 'T0|join(T3)|6' \
    T2\|{'acq(B)|7','acq(A)|8','rel(A)|9'} 'T1|acq(A)|1' 'T1|req(B)|2' 'T2|req(A)|8' >seeds/locks.std
seed trace-rapid seeds/locks.std 'check --spec locks {}' 'check --spec locks --format html {}'
run check --spec locks --format json --output seeds/locks.json seeds/locks.std
seed_report seeds/locks.json ''

for version in 1:handles 2:hung; do
    base64 -d "$root/tests/scripts/recording/version_${version%:*}.base64" >"seeds/${version#*:}.rec"
    options=(--spec "seeds/tests-specs-${version#*:}.rv" --spec locks)
    seed_recording "seeds/${version#*:}.rec" "${options[*]}" "${options[@]}"
done

for case in locks/{philosophers.c,destroy_locked.c} classes/{first_field_of_a_new_object.c,members_unoptimised.cc} \
    precision/{ordered_by_barrier.c,reader_against_writer.c,shared_between_processes.c} timing/long_hold.c \
    processes/{ordered_by_wait.c,records_in_one_process.c} races/{copied_by_a_string_instruction.c,consistent_views.c} \
    pointcuts/{struct_fields.c,inlined_arguments.c,marker_arguments.c,types_from_debug_information.c} \
    pointcuts/{cpp_names.cc,destructors_inlined.cc}; do
    source=$root/tests/cases/$case app=seeds/$(basename "${case%.*}")
    read -ra build < <(sed -n 's/^\/\/ build: //p' "$source" | grep . || echo cc -O2 -g)
    "${build[@]}" -w -pthread -I"$root/tests/cases" "$source" -o "$app"
    sed -n 's/^\/\/ rv: //p; $a import locks' "$source" >"$app.rv"
    run --spec "$app.rv" --profile-locks --record "$app.rec" --save-graph "$app.graph" -- "$app"
    seed_recording "$app.rec" "--spec $app.rv" --spec "$app.rv" --events
    seed trace-json "$app.rec.json" "check --spec $app.rv {}"
    seed elf "$app" 'list {} elf:' "explain --spec $app.rv -- {}"
    # Damaged unwind tables would be in the way of a C++ program's own exceptions.
    [[ $case == *.cc ]] || seed elf-launched "$app" "--spec $app.rv --events -- {}"
    [[ $case == pointcuts/* || $case == races/* || $case == timing/* ]] && continue

    seed graph "$app.graph" "graph --format "{text,json,sarif,svg,dot,spec}" {} seeds/philosophers.graph" \
        "report --format html --graph {} $app.rec.json"
    strip "$app" -o "$app.stripped"
    run --record "$app.stripped.rec" --format json --output "$app.stripped.json" -- "$app.stripped"
    seed elf "$app" "report --debug {} $app.stripped.json" "check --spec locks --debug {} $app.stripped.rec"
    seed report "$app.stripped.json" "report --debug $app {}"
done

found=seeds/philosophers.rec.json
run report --save-baseline seeds/own.baseline "$found"
for baseline in seeds/own.baseline "$root/tests/baselines/version_1.baseline"; do
    seed baseline "$baseline" "report --baseline {} "{"$found","--format sarif $found","--save-baseline /dev/null $found"}
done
printf '%s\n' '# Known.' 'deadlock:^philo*.c$' 'race:*' called_from_lib:libc.so 'class:fork*' lock_order:dine \
    fingerprint:6ff77fdd160c8bb5 >seeds/rules.supp
seed suppressions seeds/rules.supp "report --suppressions {} $found"
