# shellcheck shell=bash
# Under --system, `syscall:` sees the calls of every process, static ones too, with their results.
cat >folders.rv <<'END'
event made(path: str, status: i64) = return syscall:mkdir(path, ..) -> status
property made_once { never made(_, -17) }
END
attach_to_system --spec folders.rv
mkdir first
until_said '"path":"first","status":0'
never_says '"type":"violation"'
mkdir first 2>out || prints "File exists"
until_said '"type":"violation".*"property":"made_once"'
detach 66
says '"lost":0'
