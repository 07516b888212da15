# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
# The JVMs and Nodes that the plugins are tested with, and tsc as a real program.
case "$target" in
lint) want_packages openjdk-17-jdk-headless ;;
test-all | bench)
    want_packages openjdk-17-jdk-headless nodejs node-typescript esbuild
    want_conda openjdk8 openjdk=8
    want_conda openjdk25 openjdk=25
    want_conda node24 nodejs=24
    ;;
esac
