#!/bin/sh
# setup.sh demo|test|bench|lint: installs what that target needs and is not there yet.
set -eu
cd "$(dirname "$0")/.."

build="gcc make libc6-dev pkg-config libelf-dev libdw-dev libzstd-dev zlib1g-dev libiberty-dev
       libcapstone-dev libmono-2.0-dev"
runtimes="mono-runtime mono-mcs"
tests="python3-pytest g++ binutils gdb clang libclang-rt-dev libunwind-dev linux-perf"
case "${1:-}" in
demo) wanted="$build $runtimes" ;;
test | bench) wanted="$build $runtimes $tests" ;;
lint) wanted="$build libunwind-dev clang-format clang-tidy shellcheck flake8 black" ;;
*)
    echo "usage: $0 demo|test|bench|lint" >&2
    exit 2
    ;;
esac

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
    echo "installing: $*" >&2
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

# install_dotnet MAJOR DISTRIBUTION_PACKAGE CONDA_PACKAGE
install_dotnet() {
    if scripts/find-dotnet.sh "$1" >/dev/null; then
        return
    elif command -v apt-cache >/dev/null && apt-cache policy "$2" 2>/dev/null | grep -qx "$2:"; then
        install_packages "$2" || true
    elif command -v micromamba >/dev/null; then
        echo "installing .NET $1 into .deps/dotnet$1" >&2
        rm -rf ".deps/dotnet$1"
        micromamba create -y -q -p "$PWD/.deps/dotnet$1" -c conda-forge "$3" >&2 || true
    fi
    scripts/find-dotnet.sh "$1" >/dev/null ||
        echo "WARNING: .NET $1 cannot be had, so what needs it is skipped." \
            "Put dotnet or micromamba on PATH." >&2
}

if command -v dpkg-query >/dev/null; then
    missing=""
    for package in $wanted; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    # shellcheck disable=SC2086 # one word for each package
    [ -z "$missing" ] || install_packages $missing
else
    echo "note: this is not Debian; install the equivalents of: $wanted" >&2
fi

[ "$1" = lint ] || install_dotnet 10 dotnet-sdk-10.0 dotnet-sdk=10
[ "$1" = lint ] || [ "$1" = demo ] || install_dotnet 8 dotnet-runtime-8.0 dotnet-runtime=8
