#!/bin/sh
# setup.sh TARGET: installs what that target of make needs and is not there yet. What only one part
# of the project needs is in setup.d/. Keep `test` small: it is the first thing that a newcomer runs.
set -eu
cd "$(dirname "$0")/.."

target="${1:-}"
libraries="libc6-dev libelf-dev libdw-dev libzstd-dev zlib1g-dev libiberty-dev libcapstone-dev
           libtraceevent-dev libbpf-dev libpfm4-dev libzip-dev liblttng-ust-dev libunwind-dev
           libmono-2.0-dev libdebuginfod-dev libcurl4-openssl-dev libjson-c-dev"
build="gcc make pkg-config $libraries"
runtimes="mono-runtime mono-mcs"
tests="python3-pytest python3-pytest-xdist python3-pyte groff-base g++ binutils linux-perf bubblewrap"
case "$target" in
demo) wanted="$build $runtimes" ;;
deb) wanted="$build dpkg-dev default-jdk-headless" ;;
arm64) wanted="make pkg-config" ;;
test | test-kernel | test-arm64) wanted="$build $runtimes $tests" ;;
test-all | bench) wanted="$build $runtimes $tests gdb clang libclang-rt-dev" ;;
lint) wanted="$build clang-format clang-tidy shellcheck flake8 black" ;;
*)
    echo "usage: $0 demo|deb|arm64|test|test-all|test-kernel|test-arm64|bench|lint" >&2
    exit 2
    ;;
esac

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

update_package_lists() {
    [ -n "${has_updated:-}" ] || as_root apt-get update -qq
    has_updated=yes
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
    update_package_lists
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

# want_nuget DIRECTORY PACKAGE=VERSION...: puts their assemblies, and those that they depend on, into
# .deps/nuget/DIRECTORY, where a test can give them to the compiler. Not for the target `test`.
want_nuget() {
    folder="$PWD/.deps/nuget/$1"
    shift
    [ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ] || return 0
    echo "installing $* into $folder" >&2
    rm -rf "$folder" "$folder.project"
    mkdir -p "$folder.project"
    {
        echo '<Project Sdk="Microsoft.NET.Sdk">'
        echo '<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup><ItemGroup>'
        for package; do
            echo "<PackageReference Include='${package%=*}' Version='[${package#*=}]'/>"
        done
        echo '</ItemGroup></Project>'
    } >"$folder.project/packages.csproj"
    if DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 "$(scripts/find-dotnet.sh 10)" publish \
        "$folder.project" -o "$folder" -v quiet --disable-build-servers -p:NuGetAudit=false >&2; then
        rm -f "$folder"/packages.*
        echo "$*" >"$folder/installed"
    else
        echo "WARNING: NuGet could not install them, so what needs them is skipped." >&2
    fi
    rm -rf "$folder.project"
}

# shellcheck disable=SC2086 # one word for each package
want_packages $wanted
case "$target" in
lint | deb | arm64) ;;
*) want_dotnet 10 dotnet-sdk-10.0 dotnet-sdk=10 ;;
esac
case "$target" in
test-all | bench) want_dotnet 8 dotnet-runtime-8.0 dotnet-runtime=8 ;;
esac

# What only one part of the project needs. Each looks at $target, and calls the functions above
# and those of the parts before it.
for part in scripts/setup.d/*.sh; do
    # shellcheck source=/dev/null
    [ ! -e "$part" ] || . "./$part"
done
