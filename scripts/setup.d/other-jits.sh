# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
# The oldest and the newest CPython with perf support, and lli, whose library clang brings anyway.
case "$target" in
test-all | bench)
    want_packages llvm-runtime
    want_conda python312 python=3.12
    want_conda python315 python=3.15
    ;;
esac
