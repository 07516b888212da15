# shellcheck shell=sh disable=SC2154 # setup.sh reads this file, with $target set
case "$target" in
test-all | test-kernel | bench) want_packages lttng-tools babeltrace2 ;;
esac
