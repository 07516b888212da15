#!/bin/sh
# Names the Debian packages that the build lacks. Installs nothing.
set -u
PKG_CONFIG=${PKG_CONFIG:-pkg-config}
missing=""

# A cross compiler also finds this machine's headers, but not its libraries.
if [ -n "${CROSS_COMPILE:-}" ] && ! $PKG_CONFIG --exists libelf libdw 2>/dev/null; then
    missing=" libraries"
fi

need_header() {
    printf '#include <%s>\n' "$1" | ${CC:-cc} -E -x c - >/dev/null 2>&1 || missing="$missing $2"
}

if command -v "${CC%% *}" >/dev/null; then
    need_header stdio.h libc6-dev
    need_header libelf.h libelf-dev
    need_header elfutils/libdw.h libdw-dev
    need_header zstd.h libzstd-dev
    need_header zlib.h zlib1g-dev
    need_header capstone/capstone.h libcapstone-dev
    need_header libiberty/demangle.h libiberty-dev
    need_header traceevent/event-parse.h libtraceevent-dev
    need_header bpf/bpf.h libbpf-dev
    need_header perfmon/pfmlib.h libpfm4-dev
    need_header zip.h libzip-dev
    need_header json-c/json.h libjson-c-dev
    need_header libunwind.h libunwind-dev
    need_header elfutils/debuginfod.h libdebuginfod-dev
    need_header curl/curl.h libcurl4-openssl-dev
else
    missing=" gcc libc6-dev libelf-dev libdw-dev libzstd-dev zlib1g-dev libcapstone-dev libiberty-dev"
    missing="$missing libtraceevent-dev libbpf-dev libpfm4-dev libzip-dev libunwind-dev"
    missing="$missing libjson-c-dev"
    missing="$missing libdebuginfod-dev libcurl4-openssl-dev"
fi
command -v "${PKG_CONFIG##* }" >/dev/null || missing="$missing pkg-config"

if [ -n "$missing" ] && [ -n "${CROSS_COMPILE:-}" ]; then
    echo "jitagent cannot be built with ${CC%% *} without that architecture's:$missing" >&2
    echo "For arm64, 'make setup CROSS_COMPILE=$CROSS_COMPILE' unpacks them; or set SYSROOT." >&2
    exit 1
elif [ -n "$missing" ]; then
    echo "jitagent cannot be built without:$missing" >&2
    echo "Install them with 'apt-get install$missing', or run 'make setup'." >&2
    exit 1
fi
$PKG_CONFIG --exists mono-2 ||
    echo "note: building without the Mono plugin; it needs libmono-2.0-dev" >&2
