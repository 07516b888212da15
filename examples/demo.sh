#!/bin/sh
# Profiles Demo.cs on .NET, or on Mono where there is no .NET, and ends with a page to open.
set -eu
cd "$(dirname "$0")/.."
build=${BUILD:-build}
mkdir -p "$build/demo"
mcs -debug -optimize+ examples/Demo.cs -out:"$build/demo/Demo.exe"
echo '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}' \
    >"$build/demo/Demo.runtimeconfig.json"
runtime=$(scripts/find-dotnet.sh 10) || runtime=mono

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

page="$build/demo/demo.html"
show "$build/bin/jitagent" record --events gc,alloc -o "$page" -- "$runtime" "$build/demo/Demo.exe"
show "$build/bin/jitagent" report "$build/demo/demo.trace" --lines --method Demo. --limit 5
printf '\nOpen the profile in a browser: file://%s\n' "$(realpath "$page")"
