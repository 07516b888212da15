# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
# From NuGet: the other .NET runtimes, .NET for musl, Crossgen2, PerfView's library and gcdump.

# The patch of that major version which the SDK would publish with.
version_in_sdk() {
    sed -n "s/.*LatestRuntimeFrameworkVersion=\"\($1\.[0-9.]*\)\".*/\1/p" \
        "$dotnet_root"/sdk/10.*/Microsoft.NETCoreSdk.BundledVersions.props | tail -n 1
}

# download_packs FOLDER NAME=VERSIONS...: into FOLDER/cache.
download_packs() {
    folder=$1
    shift
    mkdir -p "$folder"
    {
        echo '<Project Sdk="Microsoft.NET.Sdk">'
        echo '<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup><ItemGroup>'
        for package; do
            echo "<PackageDownload Include='${package%=*}' Version='${package#*=}'/>"
        done
        echo '</ItemGroup></Project>'
    } >"$folder/packs.csproj"
    DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 "$dotnet_root/dotnet" restore "$folder" -v quiet \
        --packages "$folder/cache" --disable-build-servers -p:NuGetAudit=false >&2
}

# lay_out_framework PACK ROOT [AspNetCore]: as in an installation.
lay_out_framework() {
    version=${1##*/}
    framework="$2/shared/Microsoft.${3:-NETCore}.App/$version"
    rm -rf "$framework"
    mkdir -p "$framework" "$2/host/fxr/$version"
    mv "$1"/runtimes/*/lib/*/* "$framework"
    [ $# = 2 ] || return 0
    mv "$1"/runtimes/*/native/* "$framework"
    mv "$framework/libhostfxr.so" "$2/host/fxr/$version"
}

# install_runtime PACK: where find-dotnet.sh looks for one.
install_runtime() {
    version=${1##*/}
    root=".deps/dotnet${version%%.*}/lib/dotnet"
    lay_out_framework "$1" "$root"
    cp "$dotnet_root/dotnet" "$root"
}

download_other_runtimes() {
    own="[$(version_in_sdk 10)]"
    older="[$(version_in_sdk 6)];[$(version_in_sdk 7)];[$(version_in_sdk 9)]"
    download_packs "$packs" "Microsoft.NETCore.App.Runtime.linux-$cpu=$older" \
        "Microsoft.NETCore.App.Runtime.linux-musl-$cpu=$own" \
        "Microsoft.NETCore.App.Host.linux-musl-$cpu=$own" \
        "Microsoft.NETCore.App.Crossgen2.linux-$cpu=$own"
}

install_packs() {
    for pack in "$packs"/cache/*.runtime.linux-"$cpu"/*; do
        install_runtime "$pack"
    done
    mkdir "$packs/musl"
    mv "$packs"/cache/*.linux-musl-"$cpu"/*/runtimes/*/native/* \
        "$packs"/cache/*.linux-musl-"$cpu"/*/runtimes/*/lib/*/* "$packs/musl"
    mv "$packs"/cache/*.crossgen2.*/*/tools "$packs/crossgen2"
    chmod +x "$packs/crossgen2/crossgen2"
    rm -rf "$packs/cache" "$packs/obj" "$packs/packs.csproj"
}

packs="$PWD/.deps/dotnet-packs"
cpu=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
dotnet_root=$(scripts/find-dotnet.sh 10 | sed 's|/[^/]*$||')
if [ "$target" = test-all ] && [ -n "$dotnet_root" ]; then
    want_nuget traceevent Microsoft.Diagnostics.Tracing.TraceEvent=3.1.21
    [ -x .deps/dotnet-gcdump/dotnet-gcdump ] ||
        DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 "$dotnet_root/dotnet" tool install \
            dotnet-gcdump --version 10.0.750501 --tool-path .deps/dotnet-gcdump >&2 ||
        echo "WARNING: NuGet could not install dotnet-gcdump, so its test is skipped." >&2
    if [ ! -x "$packs/crossgen2/crossgen2" ]; then
        echo "installing .NET 6, 7, 9, .NET for musl and Crossgen2 into $PWD/.deps" >&2
        rm -rf "$packs"
        if download_other_runtimes; then
            install_packs
        else
            echo "WARNING: NuGet could not install them, so what needs them is skipped." >&2
        fi
    fi
fi
