# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
# From NuGet: what the SDK needs to publish with NativeAOT, so that the test needs no network.
packages="$PWD/.deps/nativeaot"
if [ "$target" = test-all ] && [ ! -e "$packages/installed" ] &&
    dotnet=$(scripts/find-dotnet.sh 10); then
    echo "installing the NativeAOT compiler into $packages" >&2
    mkdir -p "$packages.project"
    cat >"$packages.project/packages.csproj" <<END
<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework>
<OutputType>Exe</OutputType><PublishAot>true</PublishAot></PropertyGroup></Project>
END
    if DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 "$dotnet" restore "$packages.project" --ucr \
        -v quiet --packages "$packages" --disable-build-servers -p:NuGetAudit=false >&2; then
        touch "$packages/installed"
    else
        echo "WARNING: NuGet could not install it, so what needs it is skipped." >&2
    fi
    rm -rf "$packages.project"
fi
