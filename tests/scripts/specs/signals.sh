# shellcheck shell=bash source=/dev/null
source "$TESTS/scripts/specs/real_programs.bash"

# A sound handler raises no event of `signals`, so one more event shows that the handlers ran and were recognised.
cat >handlers.rv <<'END'
import signals
event handler_ran() = call libc:__errno_location() if in_signal_handler | call syscall:"*"(..) if in_signal_handler
END
passes "$PWD/handlers.rv" handler_ran /usr/bin/python3 -c '
import signal
signal.signal(signal.SIGUSR1, lambda *_: print("caught"))
signal.raise_signal(signal.SIGUSR1)'
passes "$PWD/handlers.rv" handler_ran bash -c 'trap "echo caught" USR1; kill -USR1 $$; /bin/echo done; true'
passes "$PWD/handlers.rv" handler_ran timeout --foreground --preserve-status 0.5 sh -c 'trap "" TERM; sleep 1'
