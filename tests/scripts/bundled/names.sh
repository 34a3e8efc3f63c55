# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Every file of specs/ is listed with its first line, and is printed as it is.
exits 0 rvtrace specs
mv out listed
files=("$TESTS"/../specs/*.rv)
[[ $(wc -l <listed) == "${#files[@]}" ]]
for file in "${files[@]}"; do
    name=$(basename "$file" .rv)
    [[ $(sed -n "s|^$name  *|// |p" listed) == "$(head -n 1 "$file")" ]]
    rvtrace specs "$name" | cmp - "$file"
done
rvtrace specs locks.rv | cmp - "$TESTS/../specs/locks.rv"
exits 125 rvtrace specs lock
says 'no bundled spec `lock`' '`locks`'
