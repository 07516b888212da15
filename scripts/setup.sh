#!/bin/sh
# setup.sh demo|test|bench|lint: installs what that target needs and is not there yet.
set -eu
cd "$(dirname "$0")/.."

target="${1:-}"
build="gcc make libc6-dev pkg-config libelf-dev libdw-dev libzstd-dev zlib1g-dev libiberty-dev
       libcapstone-dev libtraceevent-dev libbpf-dev libpfm4-dev libzip-dev liblttng-ust-dev
       libunwind-dev libmono-2.0-dev"
runtimes="mono-runtime mono-mcs"
tests="python3-pytest python3-pytest-xdist g++ binutils gdb clang libclang-rt-dev linux-perf
       bubblewrap"
case "$target" in
demo) wanted="$build $runtimes" ;;
test | bench) wanted="$build $runtimes $tests" ;;
lint) wanted="$build clang-format clang-tidy shellcheck flake8 black" ;;
*)
    echo "usage: $0 demo|test|bench|lint" >&2
    exit 2
    ;;
esac

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# want_packages NAME...: installs the Debian packages among them that are missing.
want_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "note: this is not Debian; install the equivalents of: $*" >&2
        return
    fi
    missing=""
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "installing:$missing" >&2
    [ -n "${has_updated:-}" ] || as_root apt-get update -qq
    has_updated=yes
    # shellcheck disable=SC2086 # one word for each package
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        $missing >&2
}

# want_conda DIRECTORY PACKAGE...: installs them from conda-forge into .deps/DIRECTORY, once.
want_conda() {
    prefix="$PWD/.deps/$1"
    shift
    [ ! -s "$prefix/conda-meta/history" ] || return 0
    if command -v micromamba >/dev/null; then
        echo "installing $* into $prefix" >&2
        rm -rf "$prefix"
        micromamba create -y -q -p "$prefix" -c conda-forge "$@" >&2 && return
        rm -rf "$prefix"
    fi
    echo "WARNING: $* cannot be had, so what needs it is skipped. Put micromamba on PATH." >&2
}

# want_dotnet MAJOR DISTRIBUTION_PACKAGE CONDA_PACKAGE
want_dotnet() {
    if scripts/find-dotnet.sh "$1" >/dev/null; then
        return
    elif command -v apt-cache >/dev/null && apt-cache policy "$2" 2>/dev/null | grep -qx "$2:"; then
        want_packages "$2" || true
    else
        want_conda "dotnet$1" "$3"
    fi
}

# shellcheck disable=SC2086 # one word for each package
want_packages $wanted
[ "$target" = lint ] || want_dotnet 10 dotnet-sdk-10.0 dotnet-sdk=10
[ "$target" = lint ] || [ "$target" = demo ] || want_dotnet 8 dotnet-runtime-8.0 dotnet-runtime=8

# What only one part of the project needs. Each looks at $target and calls the functions above.
for part in scripts/setup.d/*.sh; do
    # shellcheck source=/dev/null
    [ ! -e "$part" ] || . "./$part"
done
