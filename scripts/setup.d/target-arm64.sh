# shellcheck shell=sh disable=SC2154 # setup.sh sets $target, $build and $runtimes
# Debian's arm64 packages, unpacked and not installed, in .deps/guest-arm64. Its `root` is the
# sysroot of a cross build, and the files of the guest that `make test-arm64` boots.
arm64="$PWD/.deps/guest-arm64"

# With a state of its own, so that this machine's apt never learns of the architecture.
arm64_apt() {
    program=$1
    shift
    "$program" -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1 \
        -o Dir::State::Lists="$arm64/apt/lists" -o Dir::State::status="$arm64/apt/status" \
        -o Dir::Cache="$arm64/apt" -o APT::Sandbox::User="$(id -un)" "$@"
}

update_arm64_lists() {
    [ -z "${has_updated_arm64:-}" ] || return 0
    mkdir -p "$arm64/apt/lists/partial" "$arm64/apt/archives/partial" "$arm64/root"
    touch "$arm64/apt/status" "$arm64/unpacked"
    arm64_apt apt-get update -qq
    has_updated_arm64=yes
}

# want_arm64_packages NAME...: unpacks them, and what they depend on, into the root.
want_arm64_packages() {
    missing=$(for package; do grep -qsx "$package" "$arm64/unpacked" || echo "$package"; done)
    [ -n "$missing" ] || return 0
    echo "unpacking arm64 packages into $arm64/root" >&2
    update_arm64_lists
    # shellcheck disable=SC2086 # one word for each package
    missing=$(arm64_apt apt-get install --simulate --no-install-recommends $missing |
        sed -n 's/^Inst \([^ ]*\).*/\1/p' | grep -vxFf "$arm64/unpacked")
    (
        cd "$arm64/apt" || exit
        # shellcheck disable=SC2086
        arm64_apt apt-get download -qq $missing
        for file in *.deb; do
            dpkg-deb --fsys-tarfile "$file" | tar -x -C ../root --keep-directory-symlink \
                --exclude=./usr/share/doc --exclude=./usr/share/man --exclude=./usr/share/locale
        done
        rm ./*.deb
    )
    # The linker would follow these out of the root.
    find "$arm64/root" -type l -name '*.so' -lname '/*' | while IFS= read -r link; do
        ln -sfnr "$arm64/root$(readlink "$link")" "$link"
    done
    echo "$missing" >>"$arm64/unpacked"
}

# The kernel has pages of 16 KB, which finds more faults than 4 KB would.
want_arm64_kernel() {
    [ ! -d "$arm64/boot" ] || return 0
    update_arm64_lists
    image=$(arm64_apt apt-cache pkgnames linux-image- | grep 'arm64-16k-unsigned$' | sort -V | tail -n 1)
    echo "unpacking ${image:?Debian has no arm64 kernel with pages of 16 KB here} into $arm64" >&2
    (
        cd "$arm64/apt" || exit
        arm64_apt apt-get download -qq "$image" busybox-static
    )
    unpack_kernel "$arm64/apt" "$arm64"
}

want_arm64_dotnet() {
    installed="$arm64/root/opt/dotnet"
    [ ! -d "$installed" ] || return 0
    echo "installing .NET for arm64 into $installed" >&2
    own=$(version_in_sdk 10)
    download_packs "$arm64/nuget" "Microsoft.NETCore.App.Runtime.linux-arm64=[$own]" \
        "Microsoft.AspNetCore.App.Runtime.linux-arm64=[$own]" \
        "Microsoft.NETCore.App.Host.linux-arm64=[$own]"
    lay_out_framework "$arm64"/nuget/cache/microsoft.netcore.app.runtime.*/* "$installed.part"
    lay_out_framework "$arm64"/nuget/cache/microsoft.aspnetcore.*/* "$installed.part" AspNetCore
    mv "$arm64"/nuget/cache/*.host.*/*/runtimes/*/native/apphost "$installed.part"
    mv "$installed.part" "$installed"
    rm -rf "$arm64/nuget"
}

case "$target" in
lint) # the headers for the other architecture's part of the agent
    want_packages "libc6-dev-$(uname -m | sed 's/x86_64/arm64/; s/aarch64/amd64/')-cross"
    ;;
arm64 | test-arm64)
    [ "$(uname -m)" = aarch64 ] || want_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    # shellcheck disable=SC2086 # one word for each package
    want_arm64_packages $libraries
    ;;
esac
if [ "$target" = test-arm64 ]; then
    want_packages qemu-system-arm cpio xz-utils openjdk-17-jdk-headless
    want_arm64_packages dash coreutils grep sed util-linux linux-perf
    want_arm64_packages mono-runtime openjdk-17-jre-headless nodejs
    want_arm64_kernel
    want_arm64_dotnet
fi
