# shellcheck shell=bash
# Each spec in the manual loads, and each link leads to a file.
root=$TESTS/..
awk '/^```/ { file = $0 == "```rv" ? "spec" ++count ".rv" : ""; next } file { print > file }' "$root"/docs/*.md
for spec in spec*.rv; do
    if grep -q '^property ' "$spec"; then
        rvtrace check --spec "$spec" --prefix /dev/null >out 2>err || [[ $? == 66 ]]
    else
        exits 0 rvtrace --spec "$spec" -- true
    fi
done

for page in "$root/README.md" "$root"/docs/*.md; do
    { grep -oP '\]\(\K(?!https:)[^)#]+' "$page" || true; } | while read -r link; do
        [[ -e $(dirname "$page")/$link ]] || { echo "$page links to $link" >&2; false; }
    done
done
