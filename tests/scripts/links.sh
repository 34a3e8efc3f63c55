# shellcheck shell=bash disable=SC2016 # Markdown quotes code with backticks.
# Each link in the manual leads to a file, and to a heading if it names one.
root=$TESTS/..
prose() {
    sed '/^```/,/^```/d' "$1"
}
anchors() {
    prose "$1" | sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}'
}

for page in "$root"/*.md "$root"/docs/*.md; do
    # In code, `count[0, 1s](a())` is no link.
    prose "$page" | sed 's/`[^`]*`//g' | { grep -oP '\]\(\K(?!https:)[^)]+' || true; } | while IFS='#' read -r file anchor; do
        target=${page%/*}/${file:-${page##*/}}
        if [[ ! -e $target ]] || { [[ $anchor ]] && ! grep -qFx -- "$anchor" <(anchors "$target"); }; then
            echo "${page##*/} links to $file#$anchor"
        fi
    done
done >broken
diff /dev/null broken
