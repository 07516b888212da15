# For the tests of packages and of other C libraries, and for `make soak`.
# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
if [ "$target" = test-all ]; then
    want_packages git dpkg-dev musl-tools wrk
    want_conda glibc217 "sysroot_linux-$(uname -m | sed s/x86_//)=2.17"
    want_conda aspnetcore dotnet-aspnetcore=10
fi
