# The load and the peer of the benchmarks of servers.
# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
if [ "$target" = bench ]; then
    want_packages wrk nodejs
    want_conda aspnetcore dotnet-aspnetcore=10
    [ -x .deps/dotnet-trace/dotnet-trace ] ||
        DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 "$(scripts/find-dotnet.sh 10)" tool install \
            dotnet-trace --version 10.0.750501 --tool-path .deps/dotnet-trace >&2
fi
