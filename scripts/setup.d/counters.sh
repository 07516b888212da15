# The peer of the benchmark of `hist`.
# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
if [ "$target" = bench ]; then
    want_packages bpftrace
fi
