#!/bin/sh
# Profiles Demo.cs on .NET, or on Mono where there is no .NET, and shows the result.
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

trace="$build/demo/demo.trace"
show "$build/bin/jitagent" record -o "$trace" -- "$runtime" "$build/demo/Demo.exe"
show "$build/bin/jitagent" report "$trace" --format callees --method Demo.Main --lines --min-percent 4
