# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
# From NuGet: the other .NET runtimes, .NET for musl, Crossgen2, PerfView's library and gcdump.

# The patch of that major version which the SDK would publish with.
version_in_sdk() {
    sed -n "s/.*LatestRuntimeFrameworkVersion=\"\($1\.[0-9.]*\)\".*/\1/p" \
        "$dotnet_root"/sdk/10.*/Microsoft.NETCoreSdk.BundledVersions.props | tail -n 1
}

download_packs() {
    own=$(version_in_sdk 10)
    cat >"$packs/packs.csproj" <<END
<Project Sdk="Microsoft.NET.Sdk">
<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup><ItemGroup>
<PackageDownload Include="Microsoft.NETCore.App.Runtime.linux-x64"
    Version="[$(version_in_sdk 6)];[$(version_in_sdk 7)];[$(version_in_sdk 9)]"/>
<PackageDownload Include="Microsoft.NETCore.App.Runtime.linux-musl-x64" Version="[$own]"/>
<PackageDownload Include="Microsoft.NETCore.App.Host.linux-musl-x64" Version="[$own]"/>
<PackageDownload Include="Microsoft.NETCore.App.Crossgen2.linux-x64" Version="[$own]"/>
</ItemGroup></Project>
END
    DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 "$dotnet_root/dotnet" restore "$packs" -v quiet \
        --packages "$packs/cache" --disable-build-servers -p:NuGetAudit=false >&2
}

# install_runtime PACK: lays it out as an installation, where find-dotnet.sh looks for one.
install_runtime() {
    version=${1##*/}
    root=".deps/dotnet${version%%.*}/lib/dotnet"
    framework="$root/shared/Microsoft.NETCore.App/$version"
    rm -rf "$root"
    mkdir -p "$framework" "$root/host/fxr/$version"
    mv "$1"/runtimes/*/lib/*/* "$1"/runtimes/*/native/* "$framework"
    mv "$framework/libhostfxr.so" "$root/host/fxr/$version"
    cp "$dotnet_root/dotnet" "$root"
}

install_packs() {
    for pack in "$packs"/cache/*.runtime.linux-x64/*; do
        install_runtime "$pack"
    done
    mkdir "$packs/musl"
    mv "$packs"/cache/*.linux-musl-x64/*/runtimes/*/native/* \
        "$packs"/cache/*.linux-musl-x64/*/runtimes/*/lib/*/* "$packs/musl"
    mv "$packs"/cache/*.crossgen2.*/*/tools "$packs/crossgen2"
    chmod +x "$packs/crossgen2/crossgen2"
    rm -rf "$packs/cache" "$packs/obj" "$packs/packs.csproj"
}

packs="$PWD/.deps/dotnet-packs"
if [ "$target" = test-all ] && dotnet_root=$(scripts/find-dotnet.sh 10); then
    dotnet_root=${dotnet_root%/*}
    want_nuget traceevent Microsoft.Diagnostics.Tracing.TraceEvent=3.1.21
    [ -x .deps/dotnet-gcdump/dotnet-gcdump ] ||
        DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 "$dotnet_root/dotnet" tool install \
            dotnet-gcdump --version 10.0.750501 --tool-path .deps/dotnet-gcdump >&2 ||
        echo "WARNING: NuGet could not install dotnet-gcdump, so its test is skipped." >&2
    if [ ! -x "$packs/crossgen2/crossgen2" ]; then
        echo "installing .NET 6, 7, 9, .NET for musl and Crossgen2 into $PWD/.deps" >&2
        rm -rf "$packs"
        mkdir -p "$packs"
        if download_packs; then
            install_packs
        else
            echo "WARNING: NuGet could not install them, so what needs them is skipped." >&2
        fi
    fi
fi
