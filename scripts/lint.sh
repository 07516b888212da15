#!/bin/sh
# Runs every linter over the tree. Called by `make lint`, which sets COMPILE_FLAGS and JOBS.
set -eu
cd "$(dirname "$0")/.."

files() {
    find . \( -path ./build -o -path ./.deps -o -path ./.git -o -name node_modules \) -prune -o \
        -type f -name "$1" -print
}

{ files '*.c' && files '*.h'; } | xargs clang-format --dry-run -Werror
files '*.sh' | xargs shellcheck
shellcheck .ci/run
black --quiet --check --diff tests
flake8 tests
for part in scripts/lint.d/*.sh; do
    [ ! -e "$part" ] || sh -eu "$part"
done
# clang-tidy counts on stderr what it found in system headers; its findings go to stdout.
# The analyzer takes most of the time. ANALYZER_STEPS limits it in each function.
tidy() {
    # shellcheck disable=SC2086 # one word for each flag
    xargs -P "$JOBS" -I '{}' clang-tidy --quiet '{}' -- $COMPILE_FLAGS "$@" \
        -Xclang -analyzer-config -Xclang max-nodes="${ANALYZER_STEPS:-75000}" 2>/dev/null
}
for folder in agent/arch/*/; do
    find "$folder" -name '*.c' | tidy "--target=$(basename "$folder")-linux-gnu"
done
files '*.c' | grep -v '^./agent/arch/' | tidy
echo "lint: clean"
