#!/bin/sh
# write-pages.sh BIN OUT: writes a manual page for jitagent and for each of its commands.
set -eu
bin="$1"
out="$2"
here="$(dirname "$0")"

if ! version="$("$bin/jitagent" --version)"; then
    echo "note: $bin/jitagent does not run on this machine, so there are no manual pages" >&2
    exit 0
fi
commands="$("$bin/jitagent" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"

# page NAME RELATED PROGRAM...
page() {
    name="$1"
    related="$2"
    shift 2
    help="$("$@" --help)"
    printf '%s\n' "$help" | awk -v name="$name" -v version="$version" -v related="$related" \
        -v about="$here/about/$name.roff" -f "$here/page.awk" >"$out/$name.1.part"
    mv "$out/$name.1.part" "$out/$name.1"
}

mkdir -p "$out"
rm -f "$out"/jitagent*.1
all=""
for command in $commands; do
    page "jitagent-$command" jitagent "$bin/jitagent" "$command"
    all="$all jitagent-$command"
done
page jitagent-perfcollect "jitagent jitagent-record" "$bin/jitagent-perfcollect"
# Last, because make takes this one for all of them.
page jitagent "$all jitagent-perfcollect" "$bin/jitagent"
