# For the tests of requests: the oldest ASP.NET Core that has them, and gRPC.
# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
if [ "$target" = test-all ]; then
    want_conda aspnetcore8 dotnet-aspnetcore=8
    want_nuget grpc Grpc.AspNetCore.Server=2.65.0
fi
