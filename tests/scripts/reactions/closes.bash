# Shared by the scripts that watch tests/programs/closes.c.
build programs/closes.c

# descriptors CLAUSE [PREFIX]: writes `spec.rv`, in which no thread closes a descriptor twice.
descriptors() {
    cat >spec.rv <<END
event opened(fd: i32) = return libc:open() -> fd if fd >= 0
event closing(fd: i32) = call ${2:-libc}:close(fd)
event closed(fd: i32) = return ${2:-libc}:close(fd)
property closed_once {
    for each thread, fd
    skip state unknown { opened(fd) -> open }
    skip state open { closing(fd) -> closed }
    skip state closed { opened(fd) -> open  closing(fd) -> error "{fd} is closed twice" }
    $1
}
END
}

# loans CLAUSE: writes `spec.rv`, in which nothing is given back twice.
loans() {
    cat >spec.rv <<END
event taken(id: i32) = call take(id)
event given(id: i32) = call give(id) | call weigh(id)
property loans {
    for each id
    skip state home { taken(id) -> out  given(id) -> error "{id} is not out" }
    skip state out { given(id) -> home }
    $1
}
END
}

# serve COMMAND...: starts a command that obeys orders, as $started.
serve() {
    rm -f orders answers
    mkfifo orders answers
    "$@" <orders >answers &
    started=$!
    exec 7>orders 8<answers
    answers ready
}

answers() {
    local answer
    read -r -t 20 -u 8 answer
    [[ $answer == "$1" ]] || { echo "the answer is $answer, not $1" >&2; false; }
}

# order WORD ARGUMENT ANSWER
order() {
    echo "$1 $2" >&7
    answers "$3"
}

# dismiss STATUS
dismiss() {
    local status=0
    exec 7>&- 8<&-
    wait "$started" || status=$?
    [[ $status == "$1" ]]
}
