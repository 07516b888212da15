# shellcheck shell=sh
# Types, lint and layout of the page. `prettier --write viewer` mends the last.
tools=.deps/viewer/node_modules/.bin
"$tools/tsc" -p viewer
(cd viewer && "../$tools/eslint" --max-warnings 0 .)
"$tools/prettier" --log-level warn --check viewer
