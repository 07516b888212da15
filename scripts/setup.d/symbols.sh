# The real server that `jitagent symbols` is tested against.
# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
case "$target" in
test | test-all) want_packages debuginfod sudo ;;
esac
