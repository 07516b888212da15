# shellcheck shell=sh disable=SC2154 # $target is setup.sh's
# To read the Kubernetes recipes, and for systemd-analyze.
case "$target" in
test | test-all | test-kernel | test-arm64 | bench) want_packages python3-yaml ;;
esac
[ "$target" != test-all ] || want_packages systemd
