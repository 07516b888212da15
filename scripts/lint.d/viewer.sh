# shellcheck shell=sh
# Types, lint and layout of the page. `prettier --write` mends the last.
tools="$PWD/.deps/viewer/node_modules/.bin"
viewer=tools/report/html/viewer
"$tools/tsc" -p "$viewer"
(cd "$viewer" && "$tools/eslint" --max-warnings 0 .)
"$tools/prettier" --log-level warn --check "$viewer"
