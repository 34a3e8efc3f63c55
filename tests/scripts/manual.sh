# shellcheck shell=bash
# Each spec in the manual loads, and each command prints what is shown.
root=$TESTS/..
awk '/^```/ { file = $0 == "```rv" ? "spec" ++count ".rv" : ""; next } file { print > file }' "$root"/docs/*.md
for spec in spec*.rv; do
    if grep -q '^property ' "$spec"; then
        rvtrace check --spec "$spec" --prefix /dev/null >out 2>err || [[ $? == 66 ]]
    else
        exits 0 rvtrace --spec "$spec" -- true
    fi
done

# A block is a file if the line before it ends in its name, as in "Here is `a.rv`:". A `console` block is a session.
unpack() {
    awk '/^```/ { inside = !inside; file = !inside ? "" : $0 == "```console" ? "session" : named; named = ""; next }
         inside { if (file) print > file; next }
         NF { named = match($0, /`[a-z_]+\.[a-z]+`:$/) ? substr($0, RSTART + 1, RLENGTH - 3) : "" }' "$1"
}
replay() {
    local status=0
    grep '^\$ ' session | while read -r _ command; do
        echo "$ $command"
        bash -c "(exit $status); $command" </dev/null 2>&1 && status=0 || status=$?
    done
}
mapfile -t pages < <(grep -lx '```console' "$root/README.md" "$root"/docs/*.md)
for page in "${pages[@]}"; do
    mkdir "${page##*/}"
    (cd "${page##*/}" && unpack "$page" && replay | diff -uB session -)
done
diff "$root/docs/lights.svg" tools.md/lights.svg
