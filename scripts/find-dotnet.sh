#!/bin/sh
# find-dotnet.sh MAJOR: prints a dotnet that has that runtime (for 10, also its SDK), or fails.
set -u
root=$(cd "$(dirname "$0")/.." && pwd)
for dotnet in "$(command -v dotnet)" "$root/.deps/dotnet$1/lib/dotnet/dotnet"; do
    if [ -x "$dotnet" ] && "$dotnet" --list-runtimes | grep -q "^Microsoft.NETCore.App $1\." &&
        { [ "$1" != 10 ] || "$dotnet" --list-sdks | grep -q "^10\."; }; then
        readlink -f "$dotnet"
        exit 0
    fi
done
exit 1
